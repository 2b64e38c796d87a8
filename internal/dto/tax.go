package dto

// GeoCode is a place with one set of taxes.
type GeoCode struct {
	Change
	Code, Name Text
}

// GeoPostalCode is a postal code in the place that a GeoCode names.
type GeoPostalCode struct {
	Change
	GeoCode, PostalCode Text
}

// TaxAuthority is a body that levies tax.
type TaxAuthority struct {
	Change
	ID, RoundingCode, RoundingDigits                  Int
	Name, JurisdictionTypeCode                        Text
	AddressLine, City, State, PostalCode, CountryCode Text
	GeoCodes                                          []Text
}

// TaxGroup is a group of items that are taxed alike.
type TaxGroup struct {
	Change
	ID, ReceiptPrintCode Int
	Name, Description    Text
	Captions             []Caption
}

// TaxRule says how one authority taxes one group.
type TaxRule struct {
	Change
	AuthorityID, TypeID, CompoundSequence Int
	GroupID, TypeName, Name, Description  Text
	CalculationMethod, RateUsage          Text
	Holiday, OnGrossAmount, Inclusive     Flag
	Rates                                 []TaxRate
}

// TaxRate is one rate of a rule, or one line of its table.
type TaxRate struct {
	Type, ThresholdUse                           Text
	Amount, Percent, Threshold, Minimum, Maximum Decimal
	StartsAt, ExpiresAt                          Time
}
