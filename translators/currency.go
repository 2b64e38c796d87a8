package translators

import "github.com/dimp/dimp/internal/dto"

var currencyFeed = &Feed{
	Type: dto.CurrencyType, Root: "CurrencyImport",
	kinds: []kind{
		record("Currency", "@ISOCode", currency),
		record("ExchangeRate", "@CurrencyCode", exchangeRate),
	},
}

func currency(x node, v *dto.Currency) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.text("@ISOCode", &v.ISOCode)
	x.text("@IssuingCountryCode", &v.CountryCode)
	x.text("@Name", &v.Name)
	x.text("@IssuingCountryNationality", &v.Nationality)
	x.flag("@IsBaseCurrency", &v.IsBase)
	x.int("@Scale", &v.Scale)
	x.int("@Priority", &v.Priority)
	x.requiredInAdd("IssuingCountryCode", v.Change, v.CountryCode.Presence)
	x.requiredInAdd("Priority", v.Change, v.Priority.Presence)
}

func exchangeRate(x node, v *dto.ExchangeRate) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.text("@CurrencyCode", &v.ISOCode)
	periodDate := func(name string, f *dto.Time) {
		x.date("@"+name, f)
		if f.Presence == dto.Empty {
			f.Presence = dto.Omitted // the dates are part of the rate's key, which cannot be cleared
		}
		x.require(name, v.Change != dto.Add || f.Presence == dto.Given, "in an ADD")
	}
	periodDate("EffectiveDate", &v.EffectiveOn)
	periodDate("ExpirationDate", &v.ExpiresOn)
	x.decimal("@MinimumAmount", &v.MinimumAmount)
	x.decimal("@ToBuyAmount", &v.BuyRate)
	x.decimal("@ToSellAmount", &v.SellRate)
	x.decimal("@ServiceFeeAmount", &v.ServiceFee)
}
