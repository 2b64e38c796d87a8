package till_test

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestTaxRates(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Feed("TaxImport", fill, taxes(
		taxRule(1, "100", false, rate("6", "", "06-30"), rate("7", "07-01", "")),
		taxRule(1, "100", true, rate("0", "08-07", "08-09")),
		taxRule(2, "0100", false, rate("1.25", "", "")),
		taxRule(1, "200", false, rate("2", "", ""))))
	s.Feed("ItemImport", full, item("PAN", `TaxGroup="100"`, "1")+item("MILK", `TaxGroup="100" Taxable="false"`, "1")+
		`<Item ID="BOOK" TaxGroup="100"><RetailStoreItem TaxGroup="200"/></Item>`)
	expect := func(item, at, want string) {
		t.Helper()
		got := s.Query("select string_agg(authority_id || ':' || trim_scale(percent), ' ') from store.tax_rates('4241', $1, $2)", item, at)
		if got != want {
			t.Errorf("%s at %s: got %q, want %q", item, at, got, want)
		}
	}
	expect("PAN", "2026-06-01", "") // the store has no geocode yet

	moveStore(s, "A")
	expect("PAN", "2026-06-30 23:59:59.5", "1:6 2:1.25")
	expect("PAN", "2026-07-01", "1:7 2:1.25")
	expect("PAN", "2026-08-07", "1:0 2:1.25")
	expect("PAN", "2026-08-10", "1:7 2:1.25")
	expect("BOOK", "2026-08-07", "1:2")
	expect("MILK", "2026-07-01", "")
	expect("NONE", "2026-07-01", "")

	moveStore(s, "B")
	expect("PAN", "2026-07-01", "1:7")
}

func TestDiscountRules(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	const rules = "select rule_id, name, role, named_by from store.discount_rules"
	s.Expect(rules+"('4241', '1001', '2026-06-15')", "601|Shirt and kettle|source|class", "601|Shirt and kettle|target|department")
	s.Expect(rules + "('4241', '1001', '2026-07-02')")
	s.Expect(rules + "('7', '1001', '2026-06-15')")

	s.Feed("PricingImport", full, `<DiscountRule><PricingRule ID="9" StartDateTime="2026-07-01T00:00:00" Type="BuyNofXforZ$">`+
		`<StoreID>CORP</StoreID></PricingRule><Sources><Source ID="1001"/></Sources><Targets><NewPrice>1</NewPrice></Targets></DiscountRule>`+
		`<DiscountRule><PricingRule ChangeType="UPD" ID="9"/>`+
		`<CancelItems EffectiveDateTime="2026-07-10T00:00:00" StoreID="CORP"><CancelItem ID="1001"/></CancelItems></DiscountRule>`)
	s.Expect(rules+"('7', '1001', '2026-07-09')", "9||source|item")
	s.Expect(rules + "('7', '1001', '2026-07-10')")
}

func TestTheRoleTillCallsAllAndReadsNoMore(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	s.Feed("ItemImport", full, item("PLUM", "", "3.20", "2100077000007"))
	s.Feed("PricingImport", full, promotion(1, "PLUM", "2", "06-01", "06-30"))
	setRules(t, s, "21IIIIIWWWWWC")
	must(t, cluster.AdmitTills(t.Context(), s.Conn, "secret"))
	s.Exec("set role till")

	s.Expect("select amount, valid_until::date from store.scan('4241', '2100077012505', '2026-06-15')", "2.50|2026-07-01")
	s.Expect("select count(*) from store.tax_rates('4241', 'PLUM')", "0")
	s.Expect("select count(*) from store.discount_rules('4241', '1001', '2026-06-15')", "2")
	s.Expect("select store.customer_pricing_group('C1'), store.customer_pricing_group('nobody')", "7|")
	s.Expect("select item_id from store.changed_items(store.version() - 1)", "PLUM")
	for _, closed := range []string{"store.customer", "dimp.version", "dimp.barcode_rule"} {
		if _, err := s.Conn.Exec(t.Context(), "table "+closed); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("reading %s: %v", closed, err)
		}
	}
}
