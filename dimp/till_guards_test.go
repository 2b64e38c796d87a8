package dimp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// shelfItems returns items that are on sale in tax group 100, each with some store rows.
// In a row, %[1]d is the item's number.
func shelfItems(from, to int, storeRows ...string) []string {
	return each(from, to, `<Item ID="%d" AuthorizedForSale="true" TaxGroup="100">`+strings.Join(storeRows, "")+`</Item>`)
}

func shelfRow(store, price, barcode string) string {
	row := "<RetailStoreItem><RetailStoreID>" + store + "</RetailStoreID>"
	if price != "" {
		row += "<RegularPrice>" + price + "</RegularPrice>"
	}
	if barcode != "" {
		row += `<POSIdentity POSItemID="` + barcode + `"/>`
	}
	return row + "</RetailStoreItem>"
}

const usualBarcode = "0%[1]d"

var (
	ourRow    = shelfRow("04241", "10", usualBarcode)
	chainRow  = shelfRow("CORP", "10", usualBarcode)
	branchRow = shelfRow("00007", "10", usualBarcode)
)

// ourFill is a Kill And Fill of items 1 to 200, the first of them as given and the rest as usual.
func ourFill(first []string) files {
	return items(fill, slices.Concat(first, shelfItems(len(first)+1, 200, ourRow))...)
}

func replacedIn(records []string, old, with string) []string {
	var changed []string
	for _, record := range records {
		changed = append(changed, strings.ReplaceAll(record, old, with))
	}
	return changed
}

const (
	townGeoCode = `<GEOCode><GeoCodeID>TOWN</GeoCodeID><TaxJurisdictionName>Town</TaxJurisdictionName></GEOCode>`
	cityGeoCode = `<GEOCode><GeoCodeID>CITY</GeoCodeID><TaxJurisdictionName>City</TaxJurisdictionName></GEOCode>`
)

func authorityOf(id int, geoCode string) string {
	return fmt.Sprintf(`<TaxAuthority><TaxAuthorityID>%d</TaxAuthorityID><TaxAuthorityName>Tax</TaxAuthorityName>`+
		`<RoundingCode>4</RoundingCode><RoundingDigitsQuantity>2</RoundingDigitsQuantity><AddressLine>1 Road</AddressLine>`+
		`<City>Town</City><State>TX</State><PostalCode>1</PostalCode><CountryCode>US</CountryCode>`+
		`<GeoCodeID>%s</GeoCodeID><JurisdictionTypeCode>STATE</JurisdictionTypeCode></TaxAuthority>`, id, geoCode)
}

func ruleOf(authority, group int, rates ...string) string {
	return fmt.Sprintf(`<TaxGroupRule><TaxAuthorityID>%d</TaxAuthorityID><TaxGroupID>%d</TaxGroupID><TaxTypeID>1</TaxTypeID>`+
		`<TaxHolidayFlag>false</TaxHolidayFlag><TaxRuleName>Sales</TaxRuleName><TaxRuleDescription>Sales</TaxRuleDescription>`+
		`<TaxRateRuleUsageCode>PercentageOrAmount</TaxRateRuleUsageCode><InclusiveTaxFlag>false</InclusiveTaxFlag>%s</TaxGroupRule>`,
		authority, group, strings.Join(rates, ""))
}

func percentRate(percent string, terms ...string) string {
	return "<TaxRateRule><TaxPercentageRate>" + percent + "</TaxPercentageRate>" + strings.Join(terms, "") + "</TaxRateRule>"
}

func amountRate(amount string) string {
	return "<TaxRateRule><RateTypeCode>Amount</RateTypeCode><TaxAmount>" + amount + "</TaxAmount></TaxRateRule>"
}

// taxesWith has authority 1 in TOWN, where our store is, and authority 2 in CITY.
func taxesWith(rules ...string) files {
	return taxes(fill, slices.Concat([]string{townGeoCode, cityGeoCode, authorityOf(1, "TOWN"), authorityOf(2, "CITY")}, rules)...)
}

func ourStoreIn(geoCode string) files {
	if geoCode != "" {
		geoCode = "<GeoCode>" + geoCode + "</GeoCode>"
	}
	return files{"Store.xml": storetest.XML("StoreHierarchy", fill, `<PreloadData><RetailStore><ChangeType>ADD</ChangeType>`+
		`<RetailStoreID>04241</RetailStoreID><LocationName>Ours</LocationName>`+geoCode+`</RetailStore></PreloadData>`)}
}

// night is a bundle, and what the guards must make of it.
type night struct {
	bundle files
	// heldFor is the held files, each with its codes. It is empty if the bundle must pass.
	heldFor string
	says    string
	guards  func(*dimp.Guards)
}

// judgeNights plans and imports each night, on a store that has only the first bundle.
func judgeNights(t *testing.T, first files, nights map[string]night) {
	t.Helper()
	shared := storetest.New(t)
	shared.Options.Approve, shared.Options.DataDir = false, t.TempDir()
	if first != nil {
		shared.Import(storetest.Bundle(t, first))
	}
	before := shared.Rows()
	for name, n := range nights {
		t.Run(name, func(t *testing.T) {
			s := shared.With(t)
			s.Options.Guards = new(dimp.DefaultGuards())
			if n.guards != nil {
				n.guards(s.Options.Guards)
			}
			path := storetest.Bundle(t, n.bundle)
			plan, err := dimp.Plan(t.Context(), s.URL, path, s.Options)
			if err != nil {
				t.Fatal(err)
			}
			result := s.Try(path)
			if summary(plan.Result) != summary(result) {
				t.Errorf("the plan says %s, and the import %s", summary(plan.Result), summary(result))
			}
			heldFor := s.Query(`
				select type || ' ' || string_agg(code, ' ' order by code) from dimp.import_file, unnest(held_for) code
				where import_id = $1 and status = 'held' group by type order by type`, result.ID)
			if heldFor != n.heldFor {
				t.Errorf("held for %q, want %q:\n%s", heldFor, n.heldFor, storetest.Messages(result))
			}
			for _, messages := range []string{storetest.Messages(plan.Result), storetest.Messages(result)} {
				if !strings.Contains(messages, n.says) {
					t.Errorf("want %q in:\n%s", n.says, messages)
				}
			}

			if result.Has(dimp.Held) {
				storetest.Same(t, "the tables", before, s.Rows())
				if _, err := dimp.Discard(t.Context(), s.URL, result.ID, s.Options); err != nil {
					t.Fatal(err)
				}
				return
			}
			for _, f := range result.Files {
				if f.Status != dimp.Processed && n.bundle[f.Name] != cutShortPricing["Pricing.xml"] {
					t.Errorf("%s is %s:\n%s", f.Name, f.Status, storetest.Messages(result))
				}
			}
			s.Undo(result.ID)
		})
	}
}

func TestGuardsOfBarcodesAndSale(t *testing.T) {
	t.Parallel()
	noBarcode := shelfRow("04241", "10", "")
	unauthorized := func(to int) []string { return replacedIn(shelfItems(1, to, ourRow), ` AuthorizedForSale="true"`, "") }
	const markdown = `<Clearance ID="%d" StartDateTime="2020-01-01T00:00:00"><Item ID="%[1]d"><Price>2.50</Price></Item></Clearance>`
	anyShare := func(g *dimp.Guards) { g.RemovedPercent = 0 }
	judgeNights(t, ourFill(nil), map[string]night{
		"a quarter of the barcodes dropped": {bundle: ourFill(shelfItems(1, 50, noBarcode))},
		"one more barcode dropped": {
			bundle: ourFill(shelfItems(1, 51, noBarcode)), heldFor: "Item barcodes",
			says: "it would stop 51 of 200 barcodes from ringing up in store 04241, such as 01, and the limit is 25%",
		},
		"under the least count": {bundle: ourFill(shelfItems(1, 19, noBarcode)), guards: anyShare},
		"at the least count":    {bundle: ourFill(shelfItems(1, 20, noBarcode)), guards: anyShare, heldFor: "Item barcodes"},
		"zeros stripped":        {bundle: ourFill(shelfItems(1, 200, shelfRow("04241", "10", "%[1]d"))), heldFor: "Item barcodes"},
		"another store's file": {
			bundle: ourFill(shelfItems(1, 200, branchRow)), heldFor: "Item barcodes off_sale",
			says: "200 of 200 items off sale in store 04241",
		},
		"rows moved to CORP": {bundle: ourFill(shelfItems(1, 200, chainRow))},
		"barcodes moved to new items": {bundle: items(fill, slices.Concat(
			shelfItems(1, 200, noBarcode), replacedIn(shelfItems(1, 200, ourRow), `<Item ID="`, `<Item ID="new`))...)},
		"a tenth off sale":   {bundle: ourFill(unauthorized(20))},
		"a quarter off sale": {bundle: ourFill(unauthorized(50))},
		"one more off sale": {
			bundle: ourFill(unauthorized(51)), heldFor: "Item off_sale",
			says: "it would take 51 of 200 items off sale in store 04241, such as 1, and the limit is 25%",
		},
		"the flag left out": {bundle: ourFill(unauthorized(200)), heldFor: "Item off_sale"},
		"a new range":       {bundle: items(fill, shelfItems(1, 500, ourRow)...)},
		"a seasonal clearance": {bundle: together(
			items(fill, slices.Concat(unauthorized(40), shelfItems(41, 160, ourRow), shelfItems(201, 260, ourRow))...),
			pricing(delta, each(41, 160, markdown)...))},
		"most items gone": {bundle: items(fill, shelfItems(1, 100, ourRow)...), heldFor: "Item barcodes removed:Item"},
	})
}

func TestGuardsOfAStoreWithOnlyCorpRows(t *testing.T) {
	t.Parallel()
	judgeNights(t, items(fill, shelfItems(1, 200, chainRow)...), map[string]night{
		"rows moved to the store":     {bundle: ourFill(nil)},
		"rows moved to another store": {bundle: ourFill(shelfItems(1, 200, branchRow)), heldFor: "Item barcodes off_sale"},
		"barcodes dropped":            {bundle: ourFill(shelfItems(1, 200, shelfRow("CORP", "10", ""))), heldFor: "Item barcodes"},
		"rows without prices hide CORP's": {
			bundle:  items(full, shelfItems(1, 200, chainRow, shelfRow("04241", "", ""))...),
			heldFor: "Item unpriced", says: "leave 200 of 200 priced items",
		},
	})
}

// The branch has 40 items and our store 1,000, so only the branch's own share can alarm.
func TestGuardsJudgeEachStore(t *testing.T) {
	t.Parallel()
	chain := func(changed int, row string) files {
		return items(fill, slices.Concat(
			shelfItems(1, changed, ourRow, row), shelfItems(changed+1, 40, ourRow, branchRow), shelfItems(41, 1000, ourRow))...)
	}
	ourPrices := func(to int, price string) files {
		return items(delta, replacedIn(catalogue(1, to, price), `POSItemID="B`, `POSItemID="0`)...)
	}
	judgeNights(t, chain(40, branchRow), map[string]night{
		"the branch loses barcodes": {
			bundle: chain(20, shelfRow("00007", "10", "")), heldFor: "Item barcodes",
			says: "20 of 40 barcodes from ringing up in store 00007",
		},
		"the branch loses its rows": {bundle: chain(20, ""), heldFor: "Item barcodes off_sale"},
		"the branch's prices move": {
			bundle: chain(20, shelfRow("00007", "50", usualBarcode)), heldFor: "Item moved",
			says: "move 20 of 40 prices by a factor of 5 or more, such as item 1 from 10.00 to 50.00 in store 00007",
		},
		"the branch loses prices": {
			bundle: chain(5, shelfRow("00007", "0", usualBarcode)), heldFor: "Item unpriced", says: "leave 5 of 40",
		},
		"the chain's prices move": {
			bundle:  pricing(delta, replacedIn(repriced(1, 20, "2020-01-01", "50"), "</Item>", "</Item>"+corp)...),
			heldFor: "Pricing moved", says: "in store 00007",
		},
		"both lose barcodes": {
			bundle:  items(fill, shelfItems(1, 1000, shelfRow("CORP", "10", ""))...),
			heldFor: "Item barcodes", says: "(2 stores are past it)",
		},
		"our store drops a few items": {bundle: items(delta, each(971, 1000, deletion)...)},
		"a store opens":               {bundle: chain(40, branchRow+shelfRow("00008", "", ""))},
		"19 prices in cents":          {bundle: ourPrices(19, "1000")},
		"20 prices not quite 50-fold": {bundle: ourPrices(20, "499.99")},
		"20 prices 50-fold": {
			bundle: ourPrices(20, "500"), heldFor: "Item moved", says: "move 20 of 1,000 prices by a factor of 50 or more",
		},
		"20 prices a fiftieth": {bundle: ourPrices(20, "0.20"), heldFor: "Item moved"},
		"with that guard off":  {bundle: ourPrices(20, "500"), guards: func(g *dimp.Guards) { g.ExtremeFactor = 0 }},
		"with the other relaxed": {
			bundle: ourPrices(20, "500"), guards: func(g *dimp.Guards) { g.MovedFactor = 1000 }, heldFor: "Item moved",
		},
	})
}

func TestGuardsOfPricesInABundleOfBothTypes(t *testing.T) {
	t.Parallel()
	noPrices := ourFill(shelfItems(1, 200, shelfRow("04241", "", usualBarcode)))
	tripled := ourFill(shelfItems(1, 30, shelfRow("04241", "30", usualBarcode)))
	mild := ourFill(shelfItems(1, 200, shelfRow("04241", "11", usualBarcode)))
	judgeNights(t, ourFill(nil), map[string]night{
		"prices move to the Pricing file": {bundle: together(noPrices, pricing(delta, repriced(1, 200, "2020-01-01", "10")...))},
		"it lacks some": {
			bundle: together(noPrices, pricing(delta, repriced(6, 200, "2020-01-01", "10")...)), heldFor: "Item unpriced",
			says: "leave 5 of 200",
		},
		"only Pricing is wrong": {
			bundle: together(mild, pricing(delta, repriced(1, 30, "2020-01-01", "1000")...)), heldFor: "Pricing moved",
		},
		"two mild steps make a steep one": {
			bundle:  together(tripled, pricing(delta, repriced(1, 30, "2020-01-01", "90")...)),
			heldFor: "Pricing moved", says: "from 10.00 to 90.00",
		},
	})
}

func TestGuardOfUntaxedItems(t *testing.T) {
	t.Parallel()
	usual := []string{ruleOf(1, 100, percentRate("8.25")), ruleOf(1, 200, percentRate("5")), ruleOf(2, 300, percentRate("6"))}
	regrouped := func(to int, attributes string) files {
		return ourFill(replacedIn(shelfItems(1, to, ourRow), ` TaxGroup="100"`, attributes))
	}
	rowInGroup := func(group string) string {
		return strings.Replace(ourRow, "<RetailStoreItem>", `<RetailStoreItem TaxGroup="`+group+`">`, 1)
	}
	const expired = "<TaxRateExpirationTimestamp>2020-01-01T00:00:00</TaxRateExpirationTimestamp>"
	judgeNights(t, together(taxesWith(usual...), ourStoreIn("TOWN"), ourFill(nil)), map[string]night{
		"a tenth without a group":   {bundle: regrouped(20, "")},
		"a quarter without a group": {bundle: regrouped(50, "")},
		"one more without a group": {
			bundle: regrouped(51, ""), heldFor: "Item untaxed",
			says: "it would leave 51 of 200 taxed items without a tax rule in store 04241, such as 1, and the limit is 25%",
		},
		"another group with a rule":    {bundle: regrouped(200, ` TaxGroup="200"`)},
		"a group taxed only elsewhere": {bundle: regrouped(200, ` TaxGroup="300"`), heldFor: "Item untaxed"},
		"no longer taxable":            {bundle: regrouped(200, ` Taxable="false"`)},
		"a store row's group, no rule": {bundle: ourFill(shelfItems(1, 200, rowInGroup("9"))), heldFor: "Item untaxed"},
		"the group moves to the row": {
			bundle: ourFill(replacedIn(shelfItems(1, 200, rowInGroup("100")), `true" TaxGroup="100"`, `true"`)),
		},
		"rows moved to CORP":            {bundle: ourFill(shelfItems(1, 200, chainRow))},
		"groups renumbered in both":     {bundle: together(taxesWith(ruleOf(1, 7, percentRate("8.25"))), regrouped(200, ` TaxGroup="7"`))},
		"the rule is gone":              {bundle: together(taxesWith(usual[1:]...), ourFill(nil)), heldFor: "Tax untaxed"},
		"a rule that no item has":       {bundle: taxesWith(usual[0])},
		"the rate has expired":          {bundle: taxesWith(ruleOf(1, 100, percentRate("8.25", expired))), heldFor: "Tax untaxed"},
		"no authorities":                {bundle: taxes(fill, townGeoCode, usual[0]), heldFor: "Tax untaxed"},
		"no geocodes":                   {bundle: taxes(fill, authorityOf(1, "TOWN"), usual[0]), heldFor: "Tax untaxed"},
		"the store loses its geocode":   {bundle: together(taxesWith(usual...), ourStoreIn("")), heldFor: "Store untaxed"},
		"the store moves, and is taxed": {bundle: together(taxesWith(ruleOf(2, 100, percentRate("6"))), ourStoreIn("CITY"))},
	})
}

func TestGuardOfUntaxedItemsWithoutStoreData(t *testing.T) {
	t.Parallel()
	rule := ruleOf(1, 100, percentRate("8.25"))
	judgeNights(t, together(taxesWith(rule), ourFill(nil)), map[string]night{
		"the rule is gone":          {bundle: taxesWith(), heldFor: "Tax untaxed"},
		"another authority's rule":  {bundle: taxesWith(ruleOf(2, 100, percentRate("8.25")))},
		"the rate is a hundredfold": {bundle: taxesWith(ruleOf(1, 100, percentRate("825"))), heldFor: "Tax tax_rate"},
	})
}

func TestGuardOfTaxRates(t *testing.T) {
	t.Parallel()
	const (
		until   = "<TaxRateExpirationTimestamp>2998-12-31T23:59:59</TaxRateExpirationTimestamp>"
		later   = "<TaxRateEffectiveTimestamp>2999-01-01T00:00:00</TaxRateEffectiveTimestamp>"
		luxury  = "<MinimumTaxableAmount>1000</MinimumTaxableAmount>"
		heldFor = "Tax tax_rate"
	)
	holiday := func(percent string) string {
		return strings.Replace(ruleOf(1, 100, percentRate(percent)), "false", "true", 1)
	}
	usual := []string{
		ruleOf(1, 100, percentRate("8.25")), ruleOf(1, 101, percentRate("0.25")), ruleOf(1, 102, percentRate("1")),
		ruleOf(1, 103, percentRate("0")), ruleOf(1, 104, amountRate("0.10")), ruleOf(1, 105, percentRate("2"), percentRate("20", luxury)),
		ruleOf(1, 106, percentRate("7", until)), ruleOf(2, 100, percentRate("6")), holiday("4"),
	}
	with := func(position int, rule string) files {
		rules := slices.Clone(usual)
		rules[position] = rule
		return taxesWith(rules...)
	}
	rates := func(group int, rates ...string) files { return with(group-100, ruleOf(1, group, rates...)) }
	judgeNights(t, together(taxesWith(usual...), ourStoreIn("TOWN"), ourFill(nil)), map[string]night{
		"a hundredfold": {
			bundle: rates(100, percentRate("825")), heldFor: heldFor,
			says: "authority 1 for group 100 from 8.25% to 825% in store 04241, and the limit is a factor of 5",
		},
		"a fraction":                {bundle: rates(100, percentRate("0.0825")), heldFor: heldFor},
		"zero":                      {bundle: rates(100, percentRate("0")), heldFor: heldFor},
		"fivefold":                  {bundle: rates(100, percentRate("41.25")), heldFor: heldFor},
		"not quite fivefold":        {bundle: rates(100, percentRate("41.24"))},
		"two points":                {bundle: rates(100, percentRate("10.25"))},
		"a low rate rises":          {bundle: rates(101, percentRate("1.5"))},
		"a low rate ends":           {bundle: rates(102, percentRate("0"))},
		"from zero to two points":   {bundle: rates(103, percentRate("2"))},
		"from zero to more":         {bundle: rates(103, percentRate("2.01")), heldFor: heldFor},
		"an amount doubles":         {bundle: rates(104, amountRate("0.20"))},
		"an amount in cents":        {bundle: rates(104, amountRate("10")), heldFor: heldFor, says: "from 0.10 to 10.00"},
		"brackets in another order": {bundle: rates(105, percentRate("21", luxury), percentRate("2"))},
		"brackets swap rates":       {bundle: rates(105, percentRate("2", luxury), percentRate("20")), heldFor: heldFor},
		"a bracket shifts":          {bundle: rates(105, percentRate("2"), percentRate("20", strings.Replace(luxury, "1000", "1200", 1)))},
		"a mild change later":       {bundle: rates(100, percentRate("9", later), percentRate("8.25", until))},
		"a steep change later":      {bundle: rates(100, percentRate("8.25", until), percentRate("825", later)), heldFor: heldFor},
		"the same, with no end":     {bundle: rates(100, percentRate("8.25"), percentRate("825", later)), heldFor: heldFor},
		"a steep successor":         {bundle: rates(106, percentRate("7", until), percentRate("700", later)), heldFor: heldFor},
		"another place's rate":      {bundle: with(7, ruleOf(2, 100, percentRate("600")))},
		"a holiday's rate":          {bundle: with(8, holiday("0"))},
		"a new rule":                {bundle: taxesWith(append(slices.Clone(usual), ruleOf(1, 900, percentRate("90")))...)},
	})
}

var cutShortPricing = files{"Pricing.xml": `<PricingImport FillType="DeltaIncremental"><PriceChange`}

func TestGuardOfNewItemsWhosePricingFailed(t *testing.T) {
	t.Parallel()
	const heldFor = "Item new_unpriced"
	noPrice := shelfRow("04241", "", usualBarcode)
	notForSale := func(id int) []string { return replacedIn(shelfItems(id, id, noPrice), `"true"`, `"false"`) }
	failing := func(records []string) files { return together(items(full, records...), cutShortPricing) }
	first := items(fill, slices.Concat(shelfItems(1, 1, ourRow), notForSale(2), shelfItems(3, 3, branchRow), shelfItems(4, 4, noPrice))...)
	judgeNights(t, first, map[string]night{
		"a new item": {
			bundle: failing(shelfItems(9, 9, noPrice)), heldFor: heldFor,
			says: "it would put an item on sale at zero or without a price, such as 9 in store 04241",
		},
		"new items at zero":     {bundle: failing(shelfItems(8, 9, shelfRow("CORP", "0", ""))), heldFor: heldFor, says: "put 2 items"},
		"newly authorized":      {bundle: failing(shelfItems(2, 2, noPrice)), heldFor: heldFor},
		"new to the store":      {bundle: failing(shelfItems(3, 3, branchRow, noPrice)), heldFor: heldFor},
		"with an opening price": {bundle: failing(shelfItems(9, 9, ourRow))},
		"not for sale":          {bundle: failing(notForSale(9))},
		"on sale already":       {bundle: failing(shelfItems(4, 4, shelfRow("04241", "", "other")))},
		"the cashier enters it": {
			bundle: failing(replacedIn(shelfItems(9, 9, noPrice), "<POSIdentity", `<POSIdentity PriceEntryRequired="true"`)),
		},
		"no Pricing file at all": {bundle: items(full, shelfItems(9, 9, noPrice)...)},
	})
	judgeNights(t, nil, map[string]night{
		"in an empty database": {bundle: failing(shelfItems(1, 1, noPrice)), heldFor: heldFor},
	})
}
