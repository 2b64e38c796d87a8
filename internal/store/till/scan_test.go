package till_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/store/till"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// 09520123456788 is the GTIN of the examples in GS1's Digital Link standard.
func grocery(t *testing.T) *storetest.Store {
	s := storetest.New(t)
	s.Feed("ItemImport", full, strings.Join([]string{
		item("SOAP", `UOMCode="EA"`, "3.49", "036000291452", "SOAP-1"),
		item("GUM", "", "0.99", "04252614"),
		item("SODA", "", "1.25", "0012000001291"),
		item("MINT", "", "0.50", "96385074"),
		item("TYPO", "", "9.00", "036000291469"),
		item("ODD", "", "8.00", "036000291460"),
		item("TWIN", "", "7.00", "0036000291469"),
		item("PLUM", `UOMCode="KG"`, "3.20", "2100077000007", "2200077000004"),
		item("PLUM BOX", "", "5.00", "2100077005002"),
		item("HAM", `UOMCode="LB"`, "6.00", "200123000004"),
		item("BRIE", `UOMCode="KG"`, "20.00", "9520123456788"),
	}, "\n"))
	setRules(t, s, "21IIIIIWWWWWC", "22IIIIIPPPPPC", "2IIIIIXPPPPC")
	return s
}

func TestScan(t *testing.T) {
	t.Parallel()
	s := grocery(t)
	const fnc1 = "\x1d"
	for _, c := range []struct{ what, code, want string }{
		{"UPC-A as stored", "036000291452", "SOAP 1 3.49"},
		{"UPC-A as EAN-13", "0036000291452", "SOAP 1 3.49"},
		{"UPC-A as GTIN-14", "00036000291452", "SOAP 1 3.49"},
		{"a stored UPC-E as UPC-A", "042100005264", "GUM 1 0.99"},
		{"a stored EAN-13 as UPC-E", "01212901", "SODA 1 1.25"},
		{"EAN-8 as GTIN-14", "00000096385074", "MINT 1 0.50"},
		{"no GTIN", "SOAP-1", "SOAP 1 3.49"},
		{"with a symbology and Enter", "]E00036000291452\r\n", "SOAP 1 3.49"},
		{"an exact match wins", "0036000291469", "TWIN 1 7.00"},
		{"a third spelling finds both", "00036000291469", "TWIN 1 7.00\nTYPO 1 9.00"},
		{"a wrong check digit as stored", "036000291460", "ODD 1 8.00"},
		{"a wrong check digit has no other spelling", "0036000291460", ""},
		{"a zero that a spreadsheet dropped", "36000291452", ""},

		{"a weight", "2100077012505", "PLUM 1.250 4.00"},
		{"a price", "2200077004569", "PLUM 1 4.56"},
		{"a UPC-A label that is sent as EAN-13", "0200123712990", "HAM 1 12.99"},
		{"an exact match wins over a rule", "2100077005002", "PLUM BOX 1 5.00"},
		{"a label with a wrong check digit", "2100077012506", ""},
		{"a label with no rule", "2300077012509", ""},

		{"brackets", "(01)09520123456788(3103)000195(17)261225(10)AB-1", "BRIE 0.195 3.90 lot AB-1 2026-12-25"},
		{"a price in hundredths", "(01)09520123456788(3103)000195(3922)0299", "BRIE 0.195 2.99"},
		{"GS1-128", "]C1010952012345678810AB-1" + fnc1 + "2112345" + fnc1 + "3103000195", "BRIE 0.195 3.90 lot AB-1 serial 12345"},
		{"Data Matrix, to the end of a month", "]d2010952012345678817280200", "BRIE 1 20.00 2028-02-29"},
		{"a leading FNC1", fnc1 + "0109520123456788", "BRIE 1 20.00"},
		{"pounds of an item in kilograms", "(01)09520123456788(3202)000100", "BRIE 0.454 9.08"},
		{"the weight of a piece", "(01)00036000291452(3103)000250", "SOAP 1 3.49"},
		{"a count", "(01)00036000291452(30)3", "SOAP 3 10.47"},
		{"a link", "https://id.example/01/09520123456788?3103=000195&3922=0299&17=201225", "BRIE 0.195 2.99 2020-12-25"},
		{"a link with a path", "]Q1HTTPS://id.example/a/01/9520123456788/10/A%2FB/21/7?linkType=all", "BRIE 1 20.00 lot A/B serial 7"},
		{"a wrong check digit in a label", "(01)09520123456789", ""},
		{"no such day", "(01)09520123456788(17)260230", ""},
		{"a weight that is cut short", "]C10109520123456788310300019", ""},
		{"two weights", "(01)09520123456788(3103)000195(3103)000196", ""},
		{"a price in another currency", "(01)09520123456788(3932)9780299", ""},
		{"a length", "(01)09520123456788(3112)000150", ""},
		{"another page", "https://id.example/shop/09520123456788", ""},
	} {
		got := s.Query(`
			select concat_ws(' ', item_id, quantity, amount, 'lot ' || lot, 'serial ' || serial, expires_on)
			from store.scan('4241', $1, '2026-06-15')`, c.code)
		if got != c.want {
			t.Errorf("%s: %q gives %q, want %q", c.what, c.code, got, c.want)
		}
	}
	s.Expect("select barcode, unit from store.scan('4241', '00036000291452')", "036000291452|EA")
	s.Expect("select item_id, price from store.lookup('4241', '0036000291452')", "SOAP|3.49")
	s.Expect("select item_id from store.scan('7', '036000291452')")
}

func TestScanNamesTheItemInALocale(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Feed("ItemImport", full, `<Item ID="1"><LocalizedNameDescription Name="Pear" Language="en"/>`+
		`<LocalizedNameDescription Name="Poire" Language="fr" Country="CA"/>`+
		`<RetailStoreItem><POSIdentity POSItemID="B"/></RetailStoreItem></Item>`)
	s.Expect("select name from unnest('{fr_CA,FR-ca,fr,de,null}'::text[]) wanted, store.scan('4241', 'B', locale => wanted)",
		"Poire", "Poire", "Poire", "Pear", "Pear")
}

func TestValidUntilIsWhenThePriceNextChanges(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	day := rapid.Map(rapid.IntRange(1, 9), func(n int) string { return fmt.Sprintf("06-%02d", n) })
	amount := rapid.SampledFrom([]string{"5", "7", "10"})
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		s.Empty()
		var events []string
		for id := range rapid.IntRange(0, 5).Draw(t, "events") {
			first, last, price := day.Draw(t, "first"), day.Draw(t, "last"), amount.Draw(t, "price")
			listing := `<Item ID="1"><Price>` + price + `</Price></Item>`
			events = append(events, rapid.SampledFrom([]string{
				promotion(id, "1", price, first, last),
				promotion(id, "1", price, first, "06-09") + fmt.Sprintf(`<PricePromotion ChangeType="UPD" ID="%d">`+
					`<CancelItems EffectiveDateTime="2026-%sT00:00:00" StoreID="04241"><CancelItem ID="1"/></CancelItems></PricePromotion>`,
					id, last),
				fmt.Sprintf(`<PriceChange ID="%d" StartDate="2026-%s">%s</PriceChange>`, id, first, listing),
				fmt.Sprintf(`<Clearance ID="%d" StartDateTime="2026-%sT00:00:00" ResetDateTime="2026-%sT00:00:00">%s</Clearance>`,
					id, first, last, listing),
			}).Draw(t, "event"))
		}
		s.Import(storetest.Bundle(t, storetest.Files{
			"Item.xml":    storetest.XML("ItemImport", full, item("1", "", "10", "B")),
			"Pricing.xml": storetest.XML("PricingImport", full, strings.Join(events, "\n")),
		}))
		s.Expect(`
			with daily as (
				select day, store.price('4241', '1', day) as price
				from generate_series(timestamptz '2026-05-31', '2026-06-11', '1 day') day
			)
			select day, valid_until from daily, store.scan('4241', 'B', day + '12h')
			where valid_until is distinct from (select min(later.day) from daily later where later.day > daily.day and later.price <> daily.price)`)
	})
}

func TestAnyTextGivesRowsOrNone(t *testing.T) {
	t.Parallel()
	s := grocery(t)
	starts := rapid.SampledFrom([]string{
		"", "(01)09520123456788", "]C10109520123456788", "https://x/01/09520123456788", "https://x/01/09520123456788?", "21", "0",
	})
	pieces := rapid.OneOf(
		rapid.SampledFrom([]string{"(", ")", "\x1d", "/", "?", "&", "=", "%", "%00", "%ff", "#", " ", "]", "\\", "٣", "\x00", "\xff"}),
		rapid.StringMatching(`[(/&]?(01|10|17|21|30|310[0-9]|320.|392.?|3)[)/=]?[0-9]{0,16}`),
		rapid.StringMatching(`[0-9]{1,14}`),
		rapid.String(),
		rapid.Just(strings.Repeat("9", 1500)),
	)
	question := till.Question{StoreID: "04241", At: time.Date(2026, 6, 15, 0, 0, 0, 0, time.UTC)}
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			code := starts.Draw(t, "start") + strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "pieces"), "")
			items, err := till.Scan(t.Context(), s.Conn, question, code)
			if err != nil {
				t.Fatalf("%q: %v", code, err)
			}
			found += len(items)
		}
	})
	if found == 0 {
		t.Error("no code was good enough to reach an item")
	}
}

func TestBadPatternsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	for patterns, cause := range map[string]string{
		"21IIIIIWWWWC2":               "one C",
		"21IIIIIWWWC":                 "11 places",
		"21IIIIINNNNNC":               "has 'N'",
		"IIIIIIIWWWWWC":               "must start with",
		"21XXXXXWWWWWC":               "has no I",
		"21IIIIIIIIIIC":               "neither W nor P",
		"21WWIIIIIWWWC":               "W in two places",
		"2IIIIIIWWWWWC 21IIIIIPPPPPC": "could fit both",
		"2IIIIIXPPPPC 02IIIIIWWWWWC":  "could fit both",
	} {
		if _, err := till.ParsePatterns(strings.Fields(patterns)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", patterns, err, cause)
		}
	}
	typed, err := till.ParsePatterns([]string{"21 iiiii wwwww c", "21IIIIIWWWWWC"})
	if fmt.Sprint(typed, err) != "[21IIIIIWWWWWC] <nil>" {
		t.Errorf("one pattern, typed in two ways, gives %v, %v", typed, err)
	}
}
