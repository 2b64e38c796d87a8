package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func currencyTables() {
	declare(dto.CurrencyType, "currency", currency)
	declare(dto.CurrencyType, "exchange_rate", exchangeRate)
}

func currency(r *row, v *dto.Currency) {
	r.text("iso_code", &v.ISOCode)
	r.keyed()
	r.text("country_code", &v.CountryCode)
	r.text("name", &v.Name)
	r.text("nationality", &v.Nationality)
	r.flag("is_base", &v.IsBase)
	r.intOr("scale", &v.Scale, 2)
	r.int("priority", &v.Priority)
}

// A currency's rates are a family, since a record may omit their dates.
func exchangeRate(r *row, v *dto.ExchangeRate) {
	r.text("iso_code", &v.ISOCode)
	r.family()
	r.date("effective_on", &v.EffectiveOn)
	r.date("expires_on", &v.ExpiresOn)
	r.keyed()
	r.amount("minimum_amount", &v.MinimumAmount)
	r.decimal("buy_rate", &v.BuyRate)
	r.decimal("sell_rate", &v.SellRate)
	r.amount("service_fee", &v.ServiceFee)
}
