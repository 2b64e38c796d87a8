package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func taxTables() {
	declare(dto.TaxType, "geo_code", func(r *row, v *dto.GeoCode) {
		r.text("geo_code", &v.Code)
		r.keyed()
		r.text("name", &v.Name)
	})
	declare(dto.TaxType, "geo_postal_code", func(r *row, v *dto.GeoPostalCode) {
		r.text("geo_code", &v.GeoCode)
		r.text("postal_code", &v.PostalCode)
		r.keyed()
	})
	declare(dto.TaxType, "tax_authority", taxAuthority)
	declare(dto.TaxType, "tax_group", taxGroup)
	declare(dto.TaxType, "tax_rule", taxRule)

	markLongLists("tax_authority_geo_code")
}

func taxAuthority(r *row, v *dto.TaxAuthority) {
	r.long("authority_id", &v.ID)
	r.keyed()
	r.text("name", &v.Name)
	r.long("rounding_code", &v.RoundingCode)
	r.long("rounding_digits", &v.RoundingDigits)
	r.text("address_line", &v.AddressLine)
	r.text("city", &v.City)
	r.text("state", &v.State)
	r.text("postal_code", &v.PostalCode)
	r.text("country", &v.CountryCode)
	r.text("jurisdiction_type_code", &v.JurisdictionTypeCode)
	replaced(r, "tax_authority_geo_code", &v.GeoCodes, keyOnly("geo_code"))
}

func taxGroup(r *row, v *dto.TaxGroup) {
	r.long("tax_group_id", &v.ID)
	r.keyed()
	r.text("name", &v.Name)
	r.text("description", &v.Description)
	r.long("receipt_print_code", &v.ReceiptPrintCode)
	captions(r, &v.Captions)
}

func taxRule(r *row, v *dto.TaxRule) {
	r.long("authority_id", &v.AuthorityID)
	r.text("tax_group_id", &v.GroupID)
	r.long("tax_type_id", &v.TypeID)
	r.flag("holiday", &v.Holiday)
	r.keyed()
	r.text("tax_type_name", &v.TypeName)
	r.text("name", &v.Name)
	r.text("description", &v.Description)
	r.longOr("compound_sequence", &v.CompoundSequence, 0)
	r.flag("on_gross_amount", &v.OnGrossAmount)
	r.textOr("calculation_method", &v.CalculationMethod, "LineItem")
	r.text("rate_usage", &v.RateUsage)
	r.flag("inclusive", &v.Inclusive)
	numbered(r, "tax_rate", &v.Rates, taxRate)
}

func taxRate(r *row, v *dto.TaxRate) {
	r.textOr("rate_type", &v.Type, "Percentage")
	r.amount("amount", &v.Amount)
	r.decimal("percent", &v.Percent)
	r.text("threshold_use", &v.ThresholdUse)
	r.amount("threshold", &v.Threshold)
	r.time("starts_at", &v.StartsAt)
	r.time("expires_at", &v.ExpiresAt)
	r.amount("minimum_taxable", &v.Minimum)
	r.decimal("maximum_taxable", &v.Maximum)
}
