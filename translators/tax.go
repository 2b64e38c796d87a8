package translators

import "github.com/dimp/dimp/internal/dto"

// Tax records have no change type, so each is an upsert.
var taxFeed = &Feed{
	Type: dto.TaxType, Root: "TaxImport",
	kinds: []kind{
		record("GEOCode", "GeoCodeID", geoCode),
		record("GEOTaxJurisdiction", "GeoCodeID", geoPostalCode),
		record("TaxAuthority", "TaxAuthorityID", taxAuthority),
		record("TaxableGroup", "TaxGroupID", taxGroup),
		record("TaxGroupRule", "TaxGroupID", taxRule),
	},
}

func geoCode(x node, v *dto.GeoCode) {
	x.id("GeoCodeID", &v.Code)
	x.required("TaxJurisdictionName", &v.Name)
}

func geoPostalCode(x node, v *dto.GeoPostalCode) {
	x.id("GeoCodeID", &v.GeoCode)
	x.id("PostalCode", &v.PostalCode)
}

func taxAuthority(x node, v *dto.TaxAuthority) {
	x.int("TaxAuthorityID", &v.ID)
	x.required("TaxAuthorityName", &v.Name)
	x.int("RoundingCode", &v.RoundingCode)
	x.int("RoundingDigitsQuantity", &v.RoundingDigits)
	x.required("AddressLine", &v.AddressLine)
	x.required("City", &v.City)
	x.required("State", &v.State)
	x.required("PostalCode", &v.PostalCode)
	x.required("CountryCode", &v.CountryCode)
	list(x, "GeoCodeID", &v.GeoCodes, func(x node, code *dto.Text) { x.id(".", code) })
	for older := range x.children("TLogTaxCode") {
		older.text(".", &v.JurisdictionTypeCode)
	}
	x.required("JurisdictionTypeCode", &v.JurisdictionTypeCode)
}

func taxGroup(x node, v *dto.TaxGroup) {
	x.int("TaxGroupID", &v.ID)
	x.required("TaxGroupName", &v.Name)
	x.required("TaxGroupDescription", &v.Description)
	x.int("ReceiptPrintCode", &v.ReceiptPrintCode)
	x.localized("LocalizedTaxGroupNameDescription", &v.Captions)
}

func taxRule(x node, v *dto.TaxRule) {
	x.int("TaxAuthorityID", &v.AuthorityID)
	x.id("TaxGroupID", &v.GroupID)
	x.int("TaxTypeID", &v.TypeID)
	x.text("TaxTypeName", &v.TypeName)
	x.flag("TaxHolidayFlag", &v.Holiday)
	x.required("TaxRuleName", &v.Name)
	x.required("TaxRuleDescription", &v.Description)
	x.int("CompoundRateSequenceNumber", &v.CompoundSequence)
	x.flag("TaxOnGrossAmountFlag", &v.OnGrossAmount)
	x.text("CalculationMethodCode", &v.CalculationMethod)
	x.text("TaxRateRuleUsageCode", &v.RateUsage)
	x.flag("InclusiveTaxFlag", &v.Inclusive)
	list(x, "TaxRateRule", &v.Rates, taxRate)
}

func taxRate(x node, v *dto.TaxRate) {
	x.text("RateTypeCode", &v.Type)
	x.decimal("TaxAmount", &v.Amount)
	x.decimal("TaxPercentageRate", &v.Percent)
	x.text("TaxAboveThresholdAmountFlag", &v.ThresholdUse)
	x.decimal("ThresholdAmount", &v.Threshold)
	x.instant("TaxRateEffectiveTimestamp", &v.StartsAt)
	x.end("TaxRateExpirationTimestamp", &v.ExpiresAt)
	x.decimal("MinimumTaxableAmount", &v.Minimum)
	x.decimal("MaximumTaxableAmount", &v.Maximum)
}
