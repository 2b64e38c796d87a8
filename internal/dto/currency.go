package dto

// Currency is a currency that the store takes.
type Currency struct {
	Change
	ISOCode, CountryCode, Name, Nationality Text
	IsBase                                  Flag
	Scale, Priority                         Int
}

// ExchangeRate is a currency's rate for a period. An omitted date stands for any.
type ExchangeRate struct {
	Change
	ISOCode                                      Text
	EffectiveOn, ExpiresOn                       Time
	MinimumAmount, BuyRate, SellRate, ServiceFee Decimal
}
