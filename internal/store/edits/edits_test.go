package edits_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/store/edits"
	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// expectEdits looks, and checks what the open problems name.
func expectEdits(t storetest.T, s *storetest.Store, want ...string) {
	t.Helper()
	if _, err := edits.Look(t.Context(), s.Conn); err != nil {
		t.Fatalf("%v", err)
	}
	got := s.Query("select split_part(message, 'sent: ', 2) from dimp.problem where kind = 'edited' and closed_at is null order by subject")
	if strings.TrimSpace(got) != strings.Join(want, "\n") {
		t.Fatalf("the problems name:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func fill(t *testing.T, s *storetest.Store) int32 {
	t.Helper()
	return s.Import(storetest.Feed(t, "ItemImport", "KillAndFill", storetest.Items(1, 9, "1.00"))).ID
}

func TestEditsAreNamedUntilTheDataIsRight(t *testing.T) {
	s := storetest.New(t)
	fill(t, s)
	expectEdits(t, s)
	s.Exec(`update store.store_item set opening_price = -1 where item_id in ('1', '2');
		delete from store.barcode where item_id = '3';
		insert into store.item (item_id) values ('x')`)
	s.Feed("ItemImport", "DeltaIncremental", `<Item ChangeType="UPD" ID="2"><RetailStoreItem AgeRestrictionId="18"/></Item>`)
	const all = "1 added in store.item: (x); 2 changed in store.store_item: (1,04241), (2,04241); 1 deleted in store.barcode: (3,04241,B3)"
	expectEdits(t, s, all)
	expectEdits(t, s, all)

	mending := fill(t, s)
	if due, err := edits.MayHaveChanged(t.Context(), s.Conn); err != nil || !due {
		t.Errorf("no look is due after a fill (%v)", err)
	}
	expectEdits(t, s)
	s.Undo(mending)
	expectEdits(t, s, all)

	s.Exec("update store.store_item set opening_price = 1 where item_id = '1'; delete from store.item where item_id = 'x'")
	expectEdits(t, s, "1 changed in store.store_item: (2,04241); 1 deleted in store.barcode: (3,04241,B3)")

	fill(t, s)
	s.Exec("truncate store.barcode")
	if count, err := edits.Look(t.Context(), s.Conn); err != nil || count != 9 {
		t.Errorf("after a truncate, %d rows are edited (%v), want 9", count, err)
	}
}

func TestEditsBeforeTheFirstLook(t *testing.T) {
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	fill(t, s)
	s.Exec(`update store.item set cost = 5 where item_id = '1'; delete from store.barcode where item_id = '3';
		update store.employee set email = 'x' where employee_id = (select min(employee_id) from store.employee)`)
	expectEdits(t, s, "1 changed in store.employee", "1 changed in store.item: (1); 1 deleted in store.barcode")
}

func TestUpkeepIsNoEdit(t *testing.T) {
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, storetest.EveryField()))
	fill(t, s)
	setRule := func(value string) {
		rules := []overlay.OverlayRule{{Subject: "item", Key: "1", Value: value}}
		changed, err := overlay.Replace(t.Context(), s.Conn, rules, func(overlay.Stray) error { return nil })
		if err != nil || changed != 1 {
			t.Fatalf("the overlay changed %d rows: %v", changed, err)
		}
	}
	setRule("7")
	s.Exec("vacuum (full, freeze) store.item, store.barcode, dimp.own_write")
	expectEdits(t, s)

	setRule("8")
	s.Exec("begin; delete from store.customer_email")
	if err := audit.Record(t.Context(), s.Conn, "erasure", "erase"); err != nil {
		t.Fatal(err)
	}
	s.Exec("commit")
	expectEdits(t, s)

	// A restore writes every row anew in one transaction, here with an import that no look has seen.
	s.Feed("ItemImport", "FullIncremental", storetest.Items(8, 12, "2.00"))
	s.Exec(`update store.item set cost = cost; update store.store_item set vat_code = vat_code; update store.item_text set name = name;
		update store.barcode set upc = upc; update dimp.own_write set files = files`)
	expectEdits(t, s)

	s.Exec("update store.item set tax_group_id = 9 where item_id = '1'")
	expectEdits(t, s, "1 changed in store.item: (1)")
}

func TestImportsAndUndosAreNoEdits(t *testing.T) {
	s := storetest.New(t)
	s.Options.BatchSize = 2
	for seed := range 2 {
		for i, bundle := range rapid.Custom(storetest.History).Example(seed) {
			id := s.Import(storetest.Bundle(t, bundle)).ID
			if i%2 == 1 {
				expectEdits(t, s)
			}
			if (i+seed)%3 == 0 {
				s.Undo(id)
			}
		}
		expectEdits(t, s)
	}
}
