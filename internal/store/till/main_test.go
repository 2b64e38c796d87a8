package till_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/store/till"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const fill, full, delta = "KillAndFill", "FullIncremental", "DeltaIncremental"

func must(t storetest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// item is the record of an item with an opening price and some barcodes.
func item(id, attributes, price string, barcodes ...string) string {
	var identities strings.Builder
	for _, barcode := range barcodes {
		fmt.Fprintf(&identities, `<POSIdentity POSItemID=%q/>`, barcode)
	}
	return fmt.Sprintf(`<Item ChangeType="UPS" ID=%q %s><RetailStoreItem><RegularPrice>%s</RegularPrice>%s</RetailStoreItem></Item>`,
		id, attributes, price, &identities)
}

// promotion is the record of one that runs from the start of a day of 2026 to the end of another.
func promotion(id int, item, price, firstDay, lastDay string) string {
	return fmt.Sprintf(`<PricePromotion ID="%d" Type="NewPrice" StartDateTime="2026-%sT00:00:00" EndDateTime="2026-%sT23:59:59">`+
		`<Item ID=%q><Price>%s</Price></Item></PricePromotion>`, id, firstDay, lastDay, item, price)
}

func setRules(t storetest.T, s *storetest.Store, texts ...string) {
	t.Helper()
	patterns, err := till.ParsePatterns(texts)
	must(t, err)
	must(t, till.SetBarcodeRules(t.Context(), s.Conn, patterns))
}

// taxes is the content of a Tax file with two authorities: 1 taxes the places A and B, and 2 only A.
func taxes(rules ...string) string {
	const place = `<GEOCode><GeoCodeID>%s</GeoCodeID><TaxJurisdictionName>Place %[1]s</TaxJurisdictionName></GEOCode>`
	const authority = `<TaxAuthority><TaxAuthorityID>%d</TaxAuthorityID><TaxAuthorityName>Authority %[1]d</TaxAuthorityName>` +
		`<RoundingCode>4</RoundingCode><AddressLine/><City/><State/><PostalCode/><CountryCode/>%s` +
		`<JurisdictionTypeCode>STATE</JurisdictionTypeCode></TaxAuthority>`
	const inA, inB = `<GeoCodeID>A</GeoCodeID>`, `<GeoCodeID>B</GeoCodeID>`
	return fmt.Sprintf(place, "A") + fmt.Sprintf(place, "B") + fmt.Sprintf(authority, 1, inA+inB) + fmt.Sprintf(authority, 2, inA) +
		strings.Join(rules, "\n")
}

func taxRule(authority int, group string, holiday bool, rates ...string) string {
	return fmt.Sprintf(`<TaxGroupRule><TaxAuthorityID>%d</TaxAuthorityID><TaxGroupID>%s</TaxGroupID><TaxTypeID>1</TaxTypeID>`+
		`<TaxHolidayFlag>%t</TaxHolidayFlag><TaxRuleName>Rule</TaxRuleName><TaxRuleDescription/>`+
		`<TaxRateRuleUsageCode>PercentageOrAmount</TaxRateRuleUsageCode><InclusiveTaxFlag>false</InclusiveTaxFlag>%s</TaxGroupRule>`,
		authority, group, holiday, strings.Join(rates, ""))
}

// rate is in force between two days of 2026, either of which may be "".
func rate(percent, firstDay, lastDay string) string {
	content := "<TaxPercentageRate>" + percent + "</TaxPercentageRate>"
	if firstDay != "" {
		content += "<TaxRateEffectiveTimestamp>2026-" + firstDay + "T00:00:00</TaxRateEffectiveTimestamp>"
	}
	if lastDay != "" {
		content += "<TaxRateExpirationTimestamp>2026-" + lastDay + "T23:59:59</TaxRateExpirationTimestamp>"
	}
	return "<TaxRateRule>" + content + "</TaxRateRule>"
}

// moveStore puts store 04241 in a place.
func moveStore(s *storetest.Store, place string) {
	s.Feed("StoreHierarchy", fill, `<PreloadData><RetailStore><ChangeType>ADD</ChangeType><RetailStoreID>04241</RetailStoreID>`+
		`<LocationName>Here</LocationName><GeoCode>`+place+`</GeoCode></RetailStore></PreloadData>`)
}
