package dimp_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// guarded returns a store of 200 items at 10.00, with the guards on.
func guarded(t *testing.T) *storetest.Store {
	s := storetest.New(t)
	s.Options.Approve, s.Options.DataDir, s.Options.BatchSize = false, t.TempDir(), 7
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 200, "10")...)))
	return s
}

func each(from, to int, format string) (records []string) {
	for id := from; id <= to; id++ {
		records = append(records, fmt.Sprintf(format, id))
	}
	return records
}

const deletion = `<Item ChangeType="DEL" ID="%d"/>`

func repriced(from, to int, start, price string) []string {
	return each(from, to, `<PriceChange ID="%d" StartDate="`+start+`"><Item ID="%[1]d"><Price>`+price+`</Price></Item></PriceChange>`)
}

func TestGuards(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	offSale := each(1, 10, `<Item ChangeType="UPD" ID="%d" AuthorizedForSale="false"><RetailStoreItem>`+
		`<RegularPrice>0</RegularPrice></RetailStoreItem></Item>`)
	for name, c := range map[string]struct {
		bundle files
		held   string
		guards func(*dimp.Guards)
	}{
		"an empty fill":               {items(fill), "would empty Item, removing 200 of 200", nil},
		"a fill of colours only":      {items(fill, `<PreloadData><Color Code="RED"/></PreloadData>`), "would empty Item", nil},
		"a fill that drops a quarter": {items(fill, catalogue(51, 200, "10")...), "", nil},
		"a fill that drops one more":  {items(fill, catalogue(52, 200, "10")...), "remove 51 of 200 Item records", nil},
		"deleting a quarter":          {items(delta, each(1, 50, deletion)...), "", nil},
		"deleting far more":           {items(delta, each(1, 180, deletion)...), "remove 180 of 200", nil},
		"deleting and adding again":   {items(full, slices.Concat(each(1, 200, deletion), catalogue(1, 200, "11"))...), "", nil},
		"under the least count":       {items(delta, each(1, 19, deletion)...), "", func(g *dimp.Guards) { g.RemovedPercent = 0 }},
		"four prices of zero":         {items(delta, catalogue(1, 4, "0")...), "", nil},
		"five prices of zero":         {items(delta, catalogue(1, 5, "0")...), "leave 5 of 200 priced items", nil},
		"over the most, at any share": {
			items(delta, catalogue(1, 101, "0")...), "leave 101 of 200", func(g *dimp.Guards) { g.UnpricedPercent = 100 },
		},
		"new items with no price":     {items(delta, each(201, 300, `<Item ID="%d"/>`)...), "", nil},
		"a fill that lost its prices": {items(fill, each(1, 200, `<Item ID="%d"><RetailStoreItem/></Item>`)...), "leave 200 of 200", nil},
		"a fill that lost its stores": {items(fill, each(1, 200, `<Item ID="%d"/>`)...), "leave 200 of 200", nil},
		"zero, but taken off sale": {
			items(delta, append(offSale, `<Item ChangeType="UPD" ID="11" AuthorizedForSale="true"/>`)...), "", nil,
		},
		"a Pricing fill of a few":   {pricing(fill, repriced(1, 30, "2020-01-01", "9")...), "leave 170 of 200", nil},
		"a Pricing fill of all":     {pricing(fill, repriced(1, 200, "2020-01-01", "9")...), "", nil},
		"a tenth five times dearer": {items(delta, catalogue(1, 20, "50")...), "", nil},
		"one more five times dearer": {
			items(delta, catalogue(1, 21, "50")...),
			"move 21 of 200 prices by a factor of 5 or more, such as item 1 from 10.00 to 50.00", nil,
		},
		"five times cheaper":         {items(full, catalogue(1, 21, "2")...), "move 21 of 200", nil},
		"not quite five times":       {items(delta, catalogue(1, 200, "49.99")...), "", nil},
		"in cents, from a later day": {pricing(delta, repriced(1, 40, "2999-01-01", "1000")...), "move 40 of 200", nil},
		"zero, from a later day":     {pricing(full, repriced(1, 5, "2999-01-01", "0")...), "leave 5 of 200", nil},
		"steep in two smaller steps": {
			items(delta, slices.Concat(catalogue(1, 21, "30"), catalogue(1, 21, "90"))...), "move 21 of 200", nil,
		},
		"with the empty guard relaxed": {items(fill), "", func(g *dimp.Guards) { g.Empty, g.RemovedPercent = false, 100 }},
	} {
		t.Run(name, func(t *testing.T) {
			s := s.With(t)
			if s.Options.Guards = new(dimp.DefaultGuards()); c.guards != nil {
				c.guards(s.Options.Guards)
			}
			before, path := s.Rows(), storetest.Bundle(t, c.bundle)
			plan, err := dimp.Plan(t.Context(), s.URL, path, s.Options)
			result := s.Try(path)
			if err != nil || plan.Status != result.Status || summary(plan.Result) != summary(result) {
				t.Errorf("the plan says %s (%v), and the import %s", summary(plan.Result), err, summary(result))
			}
			if c.held == "" {
				storetest.Says(t, result, dimp.Processed)
				s.Undo(result.ID)
			} else {
				storetest.Says(t, result, dimp.Held, c.held, fmt.Sprint("dimp approve ", result.ID))
				s.Expect(fmt.Sprint("select count(*) from dimp.journal_store_item where changed_file = ", result.Files[0].ID), "0")
			}
			storetest.Same(t, "the tables", before, s.Rows())
		})
	}
}

func TestTillsSeeNothingOfAHeldFile(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	s.Options.Progress = func(dimp.Progress) { s.Expect("select count(*) from store.item", "200") }
	expectFiles(t, s.Try(storetest.Bundle(t, items(delta, each(1, 200, deletion)...))), "Item.xml held 0/0/0/200")
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	if _, refused := errors.AsType[dimp.Refusal](err); !refused || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a refusal with %q", err, says)
	}
}

func TestApproveAndDiscard(t *testing.T) {
	t.Parallel()
	shrunk := together(items(fill, catalogue(1, 10, "10")...), named("Item_more.xml", items(delta, stocked("11", "1"))),
		pricing(delta, priceChange(1, "06-01", at("12"))), customers(fill, `<Customer ChangeType="ADD" ID="C"/>`))
	hold := func(t *testing.T) (*storetest.Store, int32) {
		s, folder := guarded(t), filepath.Join(t.TempDir(), "night")
		storetest.WriteFolder(folder, shrunk)
		s.Options.StoreID = "4241"
		result := s.Try(folder)
		expectFiles(t, result,
			"Customer.xml processed 1/0/0/0, Item.xml held 0/0/0/10, Item_more.xml held 0/0/0/1, Pricing.xml held 0/0/0/1")
		if err := os.RemoveAll(folder); err != nil {
			t.Fatal(err)
		}
		return s, result.ID
	}
	released := func(t *testing.T, s *storetest.Store) {
		if left, err := os.ReadDir(filepath.Join(s.Options.DataDir, "held")); err != nil || len(left) > 0 {
			t.Errorf("held/ has %v (%v)", left, err)
		}
	}

	t.Run("approve reads it as it was first read", func(t *testing.T) {
		s, id := hold(t)
		plan, err := dimp.PlanHeld(t.Context(), s.URL, id, s.Options)
		if got := fmt.Sprint(plan.Held, plan.Changes); err != nil || got != "true [{Item 200 0 1 189 false} {Pricing 0 1 0 0 false}]" {
			t.Errorf("the plan is %s (%v)", got, err)
		}
		result, err := dimp.Approve(t.Context(), s.URL, id, dimp.Options{DataDir: s.Options.DataDir})
		if err != nil || result.ID != id || result.Bundle != "night" {
			t.Fatalf("%+v, %v", result, err)
		}
		expectFiles(t, result,
			"Customer.xml processed 1/0/0/0, Item.xml processed 10/0/0/0, Item_more.xml processed 1/0/0/0, Pricing.xml processed 1/0/0/0")
		s.Expect("select store_id, starts_at from store.price_event", "04241|2026-06-01 00:00:00-05")
		released(t, s)
		_, err = dimp.Approve(t.Context(), s.URL, id, s.Options)
		expectRefusal(t, err, "is processed; only a held one")
	})
	t.Run("after newer data it needs force, and is then the one to undo first", func(t *testing.T) {
		s, id := hold(t)
		newer := s.Import(storetest.Bundle(t, items(delta, stocked("1", "11"))))
		_, err := dimp.Approve(t.Context(), s.URL, id, s.Options)
		expectRefusal(t, err, fmt.Sprintf("import %d (%s) has brought newer Item data", newer.ID, newer.Bundle))
		s.Options.Force = true
		if _, err := dimp.Approve(t.Context(), s.URL, id, s.Options); err != nil {
			t.Fatal(err)
		}
		_, err = dimp.Undo(t.Context(), s.URL, newer.ID, s.Options)
		expectRefusal(t, err, fmt.Sprint("dimp undo ", id))
		s.Undo(id)
		s.Expect("select count(*), max(opening_price) from store.store_item", "200|11.00")
	})
	t.Run("discard", func(t *testing.T) {
		s, id := hold(t)
		result, err := dimp.Discard(t.Context(), s.URL, id, s.Options)
		if err != nil || result.Status != dimp.Discarded {
			t.Fatalf("%+v, %v", result, err)
		}
		s.Expect("select status from dimp.import_file where import_id = 2 order by id", "processed", "discarded", "discarded", "discarded")
		released(t, s)
		_, err = dimp.Approve(t.Context(), s.URL, id, s.Options)
		expectRefusal(t, err, "is discarded")
	})
}
