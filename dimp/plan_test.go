package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// recordTables are where each type's records are, by the design and not by the engine.
var recordTables = map[string]string{
	"Tax": "geo_code geo_postal_code tax_authority tax_group tax_rule", "Currency": "currency exchange_rate",
	"Merchandise": "department merchandise_group merchandise_level merchandise_node",
	"Store":       "region district retail_store store_level store_node",
	"Employee":    "employee", "Customer": "customer_group pricing_group customer",
	"Pricing": "price_event discount_rule", "ScanSheet": "scan_sheet_component",
	"Item": "color size style unit_of_measure manufacturer classification supplier message item",
}

// recordKeys returns each record's type and key.
func recordKeys(s *storetest.Store) map[string]string {
	var queries []string
	for typ, tables := range recordTables {
		queries = append(queries, s.Query(`select string_agg(format('select %L, %L || row(%s)::text from %s', $1::text, conrelid::regclass,
			substring(pg_get_constraintdef(oid) from '\((.*)\)'), conrelid::regclass), ' union all ')
			from pg_constraint
			where contype = 'p'
			  and conrelid::regclass::text = any(select 'store.' || unnest(string_to_array($2::text, ' ')))`, typ, tables))
	}
	keys := map[string]string{}
	for line := range strings.Lines(s.Query(strings.Join(queries, " union all "))) {
		typ, key, _ := strings.Cut(strings.TrimSpace(line), "|")
		keys[key] = typ
	}
	return keys
}

func TestPlanPredictsImportAndUndoTakesItBack(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	const log = "select (select count(*) from dimp.import), (select count(*) from dimp.import_file), " +
		"(select count(*) from dimp.import_message)"
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		s.Empty()
		// Guards this strict trip on small files too.
		s.Options.Guards = &dimp.Guards{
			Empty: true, RemovedPercent: 25, RemovedMin: 2, UnpricedMax: 1, UnpricedMin: 2, MovedMin: 2, MovedFactor: 2,
		}
		var undos []func()
		for _, bundle := range storetest.History(t) {
			s.Options.BatchSize, s.Options.Approve = pick(t, 1, 3, 1000), pick(t, true, true, false)
			path, before, keys, logged := storetest.Bundle(t, bundle), s.Rows(), recordKeys(s), s.Query(log)
			plan, err := dimp.Plan(t.Context(), s.URL, path, s.Options)
			if err != nil {
				t.Fatal(err)
			}
			storetest.Same(t, "the tables after a plan", before, s.Rows())
			s.Expect(log, logged)

			result := s.Try(path)
			if plan.Status != result.Status || summary(plan.Result) != summary(result) {
				t.Fatalf("the plan says %s, and the import %s", summary(plan.Result), summary(result))
			}
			if result.Status != dimp.Held {
				if planned, got := storetest.Messages(plan.Result), storetest.Messages(result); planned != got {
					t.Fatalf("the plan says\n%sand the import\n%s", planned, got)
				}
				expectChanges(t, plan.Changes, keys, recordKeys(s))
			}
			undos = append(undos, func() {
				_, err := dimp.Undo(t.Context(), s.URL, result.ID, s.Options)
				if err != nil && !strings.Contains(err.Error(), "nothing of it") {
					t.Fatal(err)
				}
				storetest.Same(t, "the tables after an undo", before, s.Rows())
			})
		}
		for i := range undos {
			undos[len(undos)-1-i]()
		}
	})
}

func expectChanges(t *rapid.T, planned []dimp.Changes, before, after map[string]string) {
	counts := map[string]int{}
	for key, typ := range after {
		if before[key] == "" {
			counts[typ+" added"]++
		}
	}
	for key, typ := range before {
		if after[key] == "" {
			counts[typ+" removed"]++
		}
	}
	for _, c := range planned {
		counts[c.Type+" added"] -= c.Added
		counts[c.Type+" removed"] -= c.Removed
	}
	for what, off := range counts {
		if off != 0 {
			t.Fatalf("%s is off by %d in %+v", what, off, planned)
		}
	}
}

func TestPlanCountsInAStoresWords(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	plan, err := dimp.Plan(t.Context(), s.URL, storetest.Bundle(t, together(
		items(delta, stocked("1", "10"), stocked("2", "12"), stocked("3", "0"), stocked("new", "5"), fmt.Sprintf(deletion, 4),
			updated(`<RetailStoreItem><POSIdentity POSItemID="second"/></RetailStoreItem>`),
			`<Item ChangeType="UPD" ID="5" TaxGroup="7"/>`),
		pricing(delta, append(repriced(2, 2, "2020-01-01", "2.5"), repriced(4, 4, "2020-01-01", "1")[0],
			repriced(6, 6, "2999-01-01", "30")[0])...),
	)), s.Options)
	if err != nil {
		t.Fatal(err)
	}
	p := plan.Prices
	got := fmt.Sprint(plan.Changes, p.Changed, p.Lost, len(plan.Orphans))
	for _, m := range append(p.Largest, p.Losses...) {
		got += fmt.Sprintf(", %s %s %s %t", m.ItemID, m.Old, m.New, m.From.Year() == 2999)
	}
	want := "[{Item 200 1 4 1 false} {Pricing 0 3 0 0 false}] 3 1 2, 2 10.00 2.50 false, 6 10.00 30.00 true, 3 10.00 0.00 false"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
