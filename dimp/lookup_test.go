package dimp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

var tillFunction = regexp.MustCompile(`store\.(store_id|default_locale|price_basis|price|item_name|lookup)\b`)

// createPlainFunctions puts the tills' functions, as they were first written, in the schema "plain".
func createPlainFunctions(t *testing.T, s *storetest.Store) {
	t.Helper()
	text, err := os.ReadFile("../migrations/00011_price.sql")
	if err != nil {
		t.Fatal(err)
	}
	s.Exec("create schema plain;\n" + tillFunction.ReplaceAllString(string(text), "plain.$1"))
}

// drawTillTables draws statements that fill the tables as no feed could: with nulls,
// listings without an event, and rows without an item. Each listing and event
// has an origin of its own, since the rule leaves a complete tie open.
func drawTillTables(t *rapid.T) string {
	var statements []string
	insert := func(into string, values ...any) {
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = fmt.Sprint(value)
		}
		statements = append(statements, fmt.Sprintf("insert into %s values (%s) on conflict do nothing", into, strings.Join(texts, ", ")))
	}
	store := func() string { return pick(t, "'04241'", "'CORP'", "'04241'", "'00007'") }
	item := func() string { return pick(t, "'1'", "'1'", "'1'", "'2'") }
	amount := func() string { return pick(t, "5", "7", "0", "null") }
	day := func() string { return pick(t, "'2026-06-01'", "'2026-06-02'", "'2026-06-03'") }
	end := func() string {
		return pick(t, "null", "'2026-06-02'", "'2026-06-03 00:00:00.3'", "'2026-06-04'", "'infinity'")
	}

	insert("store.item (item_id, tax_group_id, taxable)", "'1'", 1, pick(t, "null", "false"))
	insert("store.item (item_id, tax_group_id, taxable)", pick(t, "'2'", "'3'"), "null", "true")
	insert("store.barcode (item_id, store_id, barcode)", "'1'", "'CORP'", "'B'")
	for range pick(t, 3, 1, 0) {
		insert("store.barcode (item_id, store_id, barcode, returnable)", item(), store(), "'B'", pick(t, "true", "null"))
		insert("store.store_item (item_id, store_id, opening_price, tax_group_id)", item(), store(), amount(), pick(t, "null", "2"))
		insert("store.item_text (item_id, locale, name, description)",
			item(), pick(t, "'de_DE'", "'en_GB'", "'en_US'"), pick(t, "'a'", "'b'", "null"), pick(t, "'c'", "null"))
	}
	if pick(t, false, true) {
		insert("store.withdrawn_opening_price (item_id, store_id)", item(), store())
	}

	const key = "kind, event_id, component_id, detail_id, store_id"
	const terms = "starts_at, ends_at, resets_at, price_category, priority, pricing_group_id"
	for range pick(t, 10, 5, 2, 0) {
		kind := pick(t, "'promotion'", "'clearance'", "'promotion'", "'price_change'", "'clearance_reset'", "'promotion'", "'other'")
		event := fmt.Sprintf("%s, %d, %d, 0, %s", kind, pick(t, 1, 2, 3), pick(t, 0, 1), store())
		if pick(t, true, true, true, true, false) {
			insert("store.price_event ("+key+", source_file, source_record, "+terms+")",
				event, pick(t, 1, 2), len(statements), pick(t, day(), day(), "null"), end(), end(),
				pick(t, "null", "'Both'", "'Clearance'", "'Regular'"), pick(t, "null", "0", "1"), pick(t, "null", "null", "1"))
		}
		for range pick(t, 1, 2) {
			insert("store.price_event_item ("+key+", item_id, starts_at, price, source_file, source_record, source_line)",
				event, item(), pick(t, "'-infinity'", day()), amount(), pick(t, 1, 2), len(statements), len(statements))
		}
		if pick(t, false, false, true) {
			insert("store.price_event_cancellation ("+key+", item_id, effective_at)", event, item(), day())
		}
	}
	// These decide from which side the functions walk.
	statements = append(statements,
		manyPromotions(100, pick(t, 0, 30, 80), "1", pick(t, "2026-05-01", "2026-06-02")),
		manyPromotions(200, pick(t, 0, 20, 90), "9", "2026-07-01"))
	return strings.Join(statements, ";\n")
}

// manyPromotions is a statement that lists an item in promotions that ran from January until a day.
func manyPromotions(firstID, count int, item, end string) string {
	return fmt.Sprintf(`
		with event as (
			insert into store.price_event (kind, event_id, component_id, detail_id, store_id, starts_at, ends_at)
			select 'promotion', %[1]d + n, 0, 0, '04241', '2026-01-01', '%[4]s' from generate_series(1, %[2]d) n
			returning kind, event_id, component_id, detail_id, store_id
		)
		insert into store.price_event_item (kind, event_id, component_id, detail_id, store_id, item_id, starts_at, price)
		select *, '%[3]s', '-infinity', event_id from event`, firstID, count, item, end)
}

func TestLookupAnswersAsThePlainFunctionsDo(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	shared.Import(storetest.Bundle(t, together(items(fill, stocked("1", "10")), pricing(fill, priceChange(1, "06-01", at("11"))))))
	createPlainFunctions(t, shared)
	const answers = `
		select place, moment, pricing_group,
			array(select l from SCHEMA.lookup(place, 'B', moment, pricing_group) l),
			array(select b from SCHEMA.price_basis(place, '1', moment, pricing_group) b),
			SCHEMA.price(place, '2', moment, pricing_group)
		from unnest(array['4241', 'corp']) place, unnest(array[null, 1]) pricing_group,
			unnest(array[
				'2026-04-01', '2026-06-01', '2026-06-02', '2026-06-02 00:00:00.5', '2026-06-02 00:00:01',
				'2026-06-03 00:00:00.6', '2026-06-04', 'infinity', null]::timestamptz[]) moment
		order by 1, 2, 3`
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		for _, name := range []string{
			"item", "item_text", "barcode", "store_item", "withdrawn_opening_price",
			"price_event", "price_event_item", "price_event_cancellation",
		} {
			s.Exec("delete from store." + name)
		}
		s.Exec(fmt.Sprintf("update dimp.import set locale = '%s'", pick(t, "en_US", "en_AU", "fr_FR")))
		s.Exec(drawTillTables(t))
		want := strings.Split(s.Query(strings.ReplaceAll(answers, "SCHEMA", "plain")), "\n")
		got := strings.Split(s.Query(strings.ReplaceAll(answers, "SCHEMA", "store")), "\n")
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("got  %s\nwant %s", got[i], want[i])
			}
		}
	})
}

// pagesOfLookup returns how many pages a scan reads, once its plans are made.
func pagesOfLookup(t *testing.T, s *storetest.Store, barcode string) int {
	t.Helper()
	explain := "explain (analyze, buffers, format json) select * from store.lookup('4241', '" + barcode + "', '2026-06-15')"
	s.Query(explain)
	var plans []struct {
		Plan struct {
			Hit  int `json:"Shared Hit Blocks"`
			Read int `json:"Shared Read Blocks"`
		}
	}
	if err := json.Unmarshal([]byte(s.Query(explain)), &plans); err != nil {
		t.Fatal(err)
	}
	return plans[0].Plan.Hit + plans[0].Plan.Read
}

func TestLookupReadsOnlyTheSmallerSideOfPromotions(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, together(items(fill, catalogue(1, 3, "10")...), pricing(fill, promotion(1, "", at("9"))))))
	// The plans are made now, while the tables are tiny, and kept.
	before := pagesOfLookup(t, s, "B1")

	s.Exec(manyPromotions(1_000, 1_000, "1", "2026-05-01"))
	s.Expect("select price from store.lookup('4241', 'B1', '2026-06-15')", "9.00")
	s.Expect("select price from store.lookup('4241', 'B1', '2026-04-15')", "1001.00")
	// A probe for each promotion would read thousands.
	const mostMore = 60
	if pages := pagesOfLookup(t, s, "B1"); pages > before+mostMore {
		t.Errorf("an item's ended promotions took its scan from %d pages to %d", before, pages)
	}

	s.Exec("delete from store.price_event_item where event_id > 1000")
	s.Exec(manyPromotions(3_000, 1_000, "2", "2026-07-01"))
	if pages := pagesOfLookup(t, s, "B1"); pages > before+mostMore {
		t.Errorf("another item's promotions took a scan from %d pages to %d", before, pages)
	}
}
