package dimp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const oddityPrefix = "check this: "

// inStores is an item with a row for each of some stores.
func inStores(id, attributes string, storeRows ...string) string {
	return fmt.Sprintf(`<Item ChangeType="UPS" ID="%s" %s>%s</Item>`, id, attributes, strings.Join(storeRows, ""))
}

func scannedAs(store, barcode string) string {
	return fmt.Sprintf(`<RetailStoreItem><RetailStoreID>%s</RetailStoreID><POSIdentity POSItemID="%s"/></RetailStoreItem>`, store, barcode)
}

func taxedAs(store, group string) string {
	return fmt.Sprintf(`<RetailStoreItem TaxGroup="%s"><RetailStoreID>%s</RetailStoreID></RetailStoreItem>`, group, store)
}

// changeOfA is a price change for item A.
func changeOfA(id int, day, price string) string {
	return fmt.Sprintf(`<PriceChange ID="%d" StartDate="%s"><Item ID="A"><Price>%s</Price></Item></PriceChange>`, id, day, price)
}

// promotionOfA is a promotion for item A, from the start of one day to the end of another.
func promotionOfA(id int, firstDay, lastDay, price string) string {
	return fmt.Sprintf(`<PricePromotion ID="%d" Type="NewPrice" StartDateTime="%sT00:00:00" EndDateTime="%sT23:59:59">`+
		`<Item ID="A"><Price>%s</Price></Item></PricePromotion>`, id, firstDay, lastDay, price)
}

// dealUntil is discount rule 7, which starts in 2020.
func dealUntil(lastDay, sources, targets string) string {
	return fmt.Sprintf(`<DiscountRule><PricingRule ID="7" Type="BuyNofXgetYatZ%%off" `+
		`StartDateTime="2020-01-01T00:00:00" EndDateTime="%sT23:59:59"/>%s%s</DiscountRule>`, lastDay, sources, targets)
}

func percentOff(percent, item string) string {
	return fmt.Sprintf(`<Targets><DiscountPercent>%s</DiscountPercent><Target ID="%s"/></Targets>`, percent, item)
}

// groupsAndRules is a Tax file with the groups 1 and 2, and a rule for some of them.
func groupsAndRules(ruled ...string) files {
	var records []string
	for _, group := range []string{"1", "2"} {
		records = append(records, `<TaxableGroup><TaxGroupID>`+group+`</TaxGroupID><TaxGroupName>G</TaxGroupName>`+
			`<TaxGroupDescription>G</TaxGroupDescription></TaxableGroup>`)
	}
	for _, group := range ruled {
		records = append(records, `<TaxGroupRule><TaxAuthorityID>1</TaxAuthorityID><TaxGroupID>`+group+`</TaxGroupID>`+
			`<TaxTypeID>1</TaxTypeID><TaxHolidayFlag>false</TaxHolidayFlag><TaxRuleName>R</TaxRuleName>`+
			`<TaxRuleDescription>R</TaxRuleDescription><TaxRateRuleUsageCode>PercentageOrAmount</TaxRateRuleUsageCode>`+
			`<InclusiveTaxFlag>false</InclusiveTaxFlag><TaxRateRule><TaxPercentageRate>5</TaxPercentageRate></TaxRateRule></TaxGroupRule>`)
	}
	return taxes(fill, records...)
}

// oddityCase is a bundle that brings one kind of oddity, or none.
type oddityCase struct {
	name   string
	before []files
	bundle files
	// kind is that of the finding, and with none there must be no oddity.
	kind string
	// where is the warning's file, line and key, and says is its count and example.
	where, says string
}

func codeOddities() []oddityCase {
	cases := []oddityCase{
		{name: "a rounded item ID", bundle: items(delta, inStores("4E+12", "")),
			kind: "rounded_code", where: "Item.xml:2 [4E+12]", says: "a spreadsheet has rounded: 1, such as 4E+12 (ID 4E+12)"},
		{name: "a price for a rounded ID", bundle: pricing(delta, strings.Replace(changeOfA(1, "2020-01-01", "1"), `"A"`, `"5.1E+11"`, 1)),
			kind: "rounded_code", where: "Pricing.xml:2 [5.1E+11]", says: "1, such as 5.1E+11 (named by price change 1)"},
		{name: "codes with an E",
			bundle: items(delta, stocked("12E4", "1"), stocked("1E5", "1"), inStores("1.5", "", scannedAs("1", "1E5")))},

		{name: "a barcode twice in a first load",
			bundle: items(fill, inStores("A", "", scannedAs("1", "X")), inStores("B", "", scannedAs("1", "X"))),
			kind:   "shared_barcode", where: "Item.xml:3 [X]", says: "1, such as X (A, B)"},
		{name: "a chain-wide barcode on a second item",
			before: []files{items(fill, stocked("Z", "1"), inStores("A", "", scannedAs("CORP", "BA")))},
			bundle: items(delta, inStores("B", "", scannedAs("1", "BA"))),
			kind:   "shared_barcode", where: "Item.xml:2 [BA]", says: "1, such as BA (A, B)"},
		{name: "a barcode in two stores",
			bundle: items(fill, inStores("A", "", scannedAs("1", "X")), inStores("B", "", scannedAs("2", "X")))},
		{name: "a barcode that moves", before: []files{items(fill, inStores("A", "", scannedAs("1", "X")))},
			bundle: items(fill, inStores("A", ""), inStores("B", "", scannedAs("1", "X")))},
		{name: "a stored barcode among many new ones", before: []files{items(fill, inStores("A", "", scannedAs("CORP", "B7")))},
			bundle: items(delta, catalogue(1, 10_500, "1")...),
			kind:   "shared_barcode", where: "Item.xml:8 [B7]", says: "1, such as B7 (7, A)"},
		{name: "more barcodes than are looked up one by one",
			bundle: items(fill, append(catalogue(1, 10_500, "1"), inStores("A", "", scannedAs("04241", "B7")))...),
			kind:   "shared_barcode", where: "Item.xml:10502 [B7]", says: "1, such as B7 (7, A)"},
	}
	for _, code := range []string{"8.7123E+11", "8,7123E+11", "8.7123e11"} {
		cases = append(cases, oddityCase{name: "the barcode " + code,
			bundle: items(delta, stocked("1", "1"), inStores("A", "", scannedAs("1", code))),
			kind:   "rounded_code", where: "Item.xml:3 [A]", says: "a spreadsheet has rounded: 1, such as A (barcode " + code + ")"})
	}
	return cases
}

func priceOddities() []oddityCase {
	atTen := items(delta, stocked("A", "10"))
	july := pricing(delta, promotionOfA(1, "2020-07-01", "2020-07-31", "8"))
	changed := pricing(delta, changeOfA(2, "2020-01-01", "9"))
	return []oddityCase{
		{name: "a promotion that ends first", before: []files{atTen},
			bundle: pricing(delta, promotionOfA(1, "2020-12-28", "2020-01-03", "8")),
			kind:   "ends_before_start", where: "Pricing.xml:2 [promotion 1]", says: "1, such as promotion 1 (from 2020-12-28"},
		{name: "a promotion of one day", before: []files{atTen},
			bundle: pricing(delta, promotionOfA(1, "2020-01-03", "2020-01-03", "10"))},

		{name: "a dear promotion", before: []files{atTen}, bundle: pricing(delta, promotionOfA(1, "2999-07-01", "2999-07-31", "12")),
			kind: "dear_promotion", where: "Pricing.xml:2 [A]", says: "1, such as A (12.00 by promotion 1 in place of 10.00)"},
		{name: "a promotion undercut half way", before: []files{atTen, july}, bundle: pricing(delta, changeOfA(2, "2020-07-10", "7")),
			kind: "dear_promotion", where: "Pricing.xml:2 [A]", says: "1, such as A (8.00 by promotion 1 in place of 7.00)"},
		{name: "a promotion undercut by an opening price", bundle: items(delta, stocked("A", "7")),
			before: []files{atTen, pricing(delta, promotionOfA(1, "2020-07-01", "2999-07-31", "8"))},
			kind:   "dear_promotion", where: "Item.xml:2 [A]", says: "1, such as A (8.00 by promotion 1 in place of 7.00)"},
		{name: "a promotion left dear by a deletion",
			bundle: pricing(delta, `<PriceChange ChangeType="DEL" ID="2" StartDate="2020-01-01"/>`),
			before: []files{atTen, pricing(delta, changeOfA(2, "2020-01-01", "20"), promotionOfA(1, "2020-07-01", "2999-07-31", "15"))},
			kind:   "dear_promotion", where: ":0 [A]", says: "1, such as A (15.00 by promotion 1 in place of 10.00)"},
		{name: "a lower price after a promotion", before: []files{atTen, july}, bundle: pricing(delta, changeOfA(2, "2020-08-01", "7"))},
		{name: "a lower opening price after a promotion", before: []files{atTen, july}, bundle: items(delta, stocked("A", "7"))},

		{name: "a negative opening price", bundle: items(delta, stocked("A", "-1"), stocked("B", "-0.01"), stocked("C", "0")),
			kind: "negative_price", where: "Item.xml:2 [A]", says: "2, such as A (opening price -1.00 in store 04241)"},
		{name: "a negative price change", before: []files{atTen}, bundle: pricing(delta, changeOfA(2, "2020-01-01", "-3")),
			kind: "negative_price", where: "Pricing.xml:2 [A]", says: "1, such as A (-3.00 by price change 2 in store 04241)"},

		{name: "a hidden opening price", before: []files{atTen, changed}, bundle: items(delta, stocked("A", "12")),
			kind: "hidden_opening_price", where: "Item.xml:2 [A]",
			says: "1, such as A (12.00 in store 04241, but 9.00 by price change 2)"},
		{name: "an opening price that catches up", before: []files{atTen, changed}, bundle: items(delta, stocked("A", "9"))},
		{name: "an item with its price change", bundle: together(atTen, changed)},
		{name: "an opening price with a newer price change", before: []files{atTen, changed},
			bundle: together(items(delta, stocked("A", "12")), pricing(delta, changeOfA(3, "2020-02-01", "11")))},
		{name: "a price change yet to start", before: []files{atTen, pricing(delta, changeOfA(2, "2999-01-01", "9"))},
			bundle: items(delta, stocked("A", "12"))},
		{name: "another column of the store row", before: []files{atTen, changed},
			bundle: items(delta, inStores("A", "", `<RetailStoreItem VatCode="S"/>`))},
	}
}

func discountOddities() []oddityCase {
	stock := []files{items(fill, stocked("A", "10"), stocked("B", "10"))}
	const buyA = `<Sources><Source ID="A"/></Sources>`
	const threshold = `<Sources><Source ID="A"/><Thresholds><Threshold ID="T" Threshold="2">` +
		`<DiscountPercent>150</DiscountPercent></Threshold></Thresholds></Sources>`
	const event = `<PricePromotion ID="1" Type="PercentOff" StartDateTime="2020-01-01T00:00:00">` +
		`<DiscountPercent>100.001</DiscountPercent></PricePromotion>`
	free := pricing(delta, dealUntil("2999-01-01", buyA, percentOff("100", "B")))
	return []oddityCase{
		{name: "a rule that ends first", before: stock, bundle: pricing(delta, dealUntil("2019-01-01", buyA, percentOff("5", "B"))),
			kind: "ends_before_start", where: "Pricing.xml:2 [discount rule 7]", says: "1, such as discount rule 7 (from 2020-01-01"},
		{name: "a rule of 1000%", before: stock, bundle: pricing(delta, dealUntil("2999-01-01", buyA, percentOff("1000", "B"))),
			kind: "discount_over_100", where: "Pricing.xml:2 [discount rule 7]",
			says: "1, such as discount rule 7 (1000% in store 04241)"},
		{name: "a threshold of 150%", before: stock, bundle: pricing(delta, dealUntil("2999-01-01", threshold, "")),
			kind: "discount_over_100", where: "Pricing.xml:2 [discount rule 7]", says: "(150% in store 04241, at threshold T)"},
		{name: "an event just over 100%", bundle: pricing(delta, event),
			kind: "discount_over_100", where: "Pricing.xml:2 [promotion 1]", says: "(100.001% in store 04241)"},
		{name: "a free item", before: stock, bundle: free},
		{name: "an unknown target", before: stock, bundle: pricing(delta, dealUntil("2999-01-01", buyA, percentOff("5", "C"))),
			kind: "discount_item", where: "Pricing.xml:2 [discount rule 7]", says: "1, such as discount rule 7 (target C)"},
		{name: "a source that a fill drops", before: append(stock, free), bundle: items(fill, stocked("B", "10")),
			kind: "discount_item", where: ":0 [discount rule 7]", says: "1, such as discount rule 7 (source A)"},
		{name: "a class as the source", before: stock,
			bundle: pricing(delta, dealUntil("2999-01-01", `<Sources Type="Class"><Source ID="SUMMER"/></Sources>`,
				percentOff("5", "B")))},
	}
}

func taxOddities() []oddityCase {
	taxed := []files{groupsAndRules("1")}
	return []oddityCase{
		{name: "no tax group", before: taxed, bundle: items(delta, inStores("A", "", taxedAs("1", "1"), scannedAs("2", "X"))),
			kind: "no_tax_group", where: "Item.xml:2 [A]", says: "1, such as A (store 00002)"},
		{name: "an item that becomes taxable", before: append(taxed, items(delta, inStores("A", `Taxable="false"`))),
			bundle: items(delta, inStores("A", `Taxable="true"`)),
			kind:   "no_tax_group", where: "Item.xml:2 [A]", says: "1, such as A (store CORP)"},
		{name: "the first tax data", before: []files{items(delta, stocked("A", "1"))}, bundle: groupsAndRules("1"),
			kind: "no_tax_group", where: ":0 [A]", says: "1, such as A (store 04241)"},
		{name: "no tax data", bundle: items(delta, stocked("A", "1"))},
		{name: "items that need no group", before: taxed,
			bundle: items(delta, inStores("A", `Taxable="false"`), inStores("B", "", taxedAs("1", "1")))},

		{name: "a store's group with no rule", before: taxed, bundle: items(delta, inStores("A", `TaxGroup="1"`, taxedAs("1", "2"))),
			kind: "no_tax_rule", where: "Item.xml:2 [A]", says: "1, such as A (tax group 2 in store 00001)"},
		{name: "a rule that a fill drops", before: []files{groupsAndRules("1", "2"), items(delta, inStores("A", `TaxGroup="2"`))},
			bundle: groupsAndRules("1"),
			kind:   "no_tax_rule", where: ":0 [A]", says: "1, such as A (tax group 2 in store CORP)"},
		{name: "a group with no rule that no till gets", before: taxed,
			bundle: items(delta, inStores("A", `TaxGroup="2"`, taxedAs("1", "1")), inStores("B", `TaxGroup="2" Taxable="false"`))},
	}
}

// oddityWarnings returns the lines of storetest.Messages that warn of oddities.
func oddityWarnings(result *dimp.Result) []string {
	lines := strings.Split(storetest.Messages(result), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, oddityPrefix) })
}

func (c oddityCase) expectWarning(t *testing.T, step string, result *dimp.Result) {
	t.Helper()
	got := oddityWarnings(result)
	if c.kind == "" && len(got) == 0 {
		return
	}
	if c.kind == "" || len(got) != 1 || !strings.HasPrefix(got[0], "warning "+c.where+" ") || !strings.Contains(got[0], c.says) {
		t.Errorf("%s warns %q\nwant %s %s", step, got, c.where, c.says)
	}
}

// oddityKinds returns the kinds that Check finds, but for orphans and missing prices.
func oddityKinds(t *testing.T, s *storetest.Store) string {
	t.Helper()
	findings, err := check.All(t.Context(), s.Conn, false, 10)
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for _, f := range findings {
		if f.Kind != "price_item" && f.Kind != "no_price" {
			kinds = append(kinds, f.Kind)
		}
	}
	return strings.Join(kinds, " ")
}

func TestOdditiesInPlanImportAndCheck(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	// It writes to the same tables, and leaves the other records as they are.
	unrelated := together(
		items(delta, inStores("other", `Taxable="false"`, `<RetailStoreItem><RegularPrice>5</RegularPrice></RetailStoreItem>`)),
		pricing(delta, strings.Replace(promotionOfA(99, "2020-01-01", "2999-01-01", "4"), `"A"`, `"other"`, 1)))

	for _, c := range slices.Concat(codeOddities(), priceOddities(), discountOddities(), taxOddities()) {
		t.Run(c.name, func(t *testing.T) {
			s := shared.With(t)
			s.Empty()
			for _, bundle := range c.before {
				oddityCase{}.expectWarning(t, "an earlier import", s.Import(storetest.Bundle(t, bundle)))
			}
			path := storetest.Bundle(t, c.bundle)
			plan, err := dimp.Plan(t.Context(), s.URL, path, s.Options)
			if err != nil {
				t.Fatal(err)
			}
			c.expectWarning(t, "the plan", plan.Result)
			c.expectWarning(t, "the import", s.Import(path))
			oddityCase{}.expectWarning(t, "a later import", s.Import(storetest.Bundle(t, unrelated)))
			got := oddityKinds(t, s)
			if got != c.kind {
				t.Errorf("check finds %q, want %q", got, c.kind)
			}
		})
	}
}

func TestOddityIsStoredAsSentEvenIfStrict(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.Strict = true
	result := s.Import(storetest.Bundle(t, items(delta, stocked("8.7123E+11", "-1"))))
	storetest.Says(t, result, dimp.Processed, "a spreadsheet has rounded", "negative price")
	s.Expect("select item_id, opening_price::text from store.store_item", "8.7123E+11|-1.00")
}

func TestOldOddityIsNotCountedWithANewOne(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	const dates = `ID="1" Type="NewPrice" StartDateTime="2020-12-28T00:00:00" EndDateTime="2020-01-03T00:00:00"`
	s.Import(storetest.Bundle(t, pricing(fill, `<PricePromotion `+dates+`/>`)))
	result := s.Import(storetest.Bundle(t, pricing(fill,
		`<PricePromotion `+dates+` Priority="3"/>`,
		promotionOfA(2, "2021-12-28", "2021-01-03", "8"))))
	want := oddityCase{kind: "ends_before_start", where: "Pricing.xml:3 [promotion 2]", says: "1, such as promotion 2"}
	want.expectWarning(t, "the second fill", result)
}

func TestUndoEndsAHiddenOpeningPrice(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, together(items(delta, stocked("A", "10")), pricing(delta, changeOfA(2, "2020-01-01", "9")))))
	hidden := s.Import(storetest.Bundle(t, items(delta, stocked("A", "12"))))
	storetest.Says(t, hidden, dimp.Processed, "an older price change hides")
	s.Undo(hidden.ID)
	kinds := oddityKinds(t, s)
	if kinds != "" {
		t.Errorf("check still finds %s", kinds)
	}
}

func TestOnlyUnknownValuesMakeOrphans(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	known := s.Import(storetest.Bundle(t, together(groupsAndRules("1"), items(fill, inStores("A", `TaxGroup="1"`)))))
	messages := storetest.Messages(known)
	if messages != "" {
		t.Errorf("want no message, got:\n%s", messages)
	}
	unknown := s.Import(storetest.Bundle(t, items(delta, inStores("B", `TaxGroup="1"`),
		inStores("C", `TaxGroup="9" POSDepartmentID="8"`))))
	storetest.Says(t, unknown, dimp.Processed, "unknown tax group: 1, such as C, which names 9", "unknown department: 1, such as C")
}
