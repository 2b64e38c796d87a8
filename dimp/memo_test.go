package dimp_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// A fill may skip the records that the last one had. Whatever has happened in
// between, it must leave what it would leave in empty tables.
func TestAFillPutsEverythingRight(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		s.Options.BatchSize = pick(t, 2, 1000)
		s.Empty()
		s.Import(storetest.Bundle(t, items(fill, catalogue(1, 10, "10")...)))
		for range rapid.IntRange(1, 3).Draw(t, "nights") {
			for range rapid.IntRange(0, 2).Draw(t, "changes") {
				switch pick(t, "by hand", "delta", "undone") {
				case "by hand":
					s.Exec(pick(t, "update store.store_item set opening_price = 1 where item_id = '2'",
						"delete from store.barcode where item_id = '1'",
						"insert into store.item_text (item_id, locale) values ('2', 'de') on conflict do nothing",
						"truncate store.item_text",
						"begin; savepoint s; update store.item set cost = 5; commit",
						"update store.barcode set barcode = barcode || 'x' where item_id = '10'"))
				case "delta":
					s.Import(storetest.Bundle(t, items(delta, drawItem(t).xml)))
				default:
					s.Undo(s.Import(storetest.Bundle(t, items(fill, catalogue(2, 11, "11")...))).ID)
				}
			}
			records := catalogue(pick(t, 1, 1, 2), 10, "10")
			if pick(t, false, true) {
				records = slices.Insert(records, rapid.IntRange(0, len(records)).Draw(t, "at"), drawItem(t).xml)
			}
			s.Import(storetest.Bundle(t, items(fill, records...)))
			m := storetest.New(t)
			m.Import(storetest.Bundle(t, items(fill, records...)))
			storetest.Same(t, strings.Join(records, "\n"), m.Data(), s.Data())
		}
	})
}

// Each of these edits leaves the count of rows as the journal would have it.
func TestEditsThatImportsHideAreRepaired(t *testing.T) {
	t.Parallel()
	whole := items(fill, catalogue(1, 2, "10")...)
	dearer := items(delta, stocked("1", "11"))
	for name, edit := range map[string]func(*testing.T, *storetest.Store){
		"a deletion, after a row was journalled twice": func(t *testing.T, s *storetest.Store) {
			s.Undo(s.Import(storetest.Bundle(t, dearer)).ID)
			s.Import(storetest.Bundle(t, dearer))
			s.Exec("delete from store.store_item where item_id = '2'; delete from store.item_text where item_id = '2'")
		},
		"a row that was moved, and then overwritten": func(t *testing.T, s *storetest.Store) {
			s.Exec("update store.barcode set item_id = '1' where item_id = '2'")
			s.Import(storetest.Bundle(t, items(delta,
				updated(`<RetailStoreItem><POSIdentity POSItemID="B2" Returnable="true"/></RetailStoreItem>`))))
		},
		"a column that was dropped and added again": func(_ *testing.T, s *storetest.Store) {
			s.Exec("alter table store.item drop kit_set_code cascade; alter table store.item add kit_set_code text")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.New(t)
			s.Import(storetest.Bundle(t, whole))
			want := s.Data()
			edit(t, s)
			s.Import(storetest.Bundle(t, whole))
			storetest.Same(t, "the tables", want, s.Data())
		})
	}
}

// A fill runs under a savepoint, so its rows do not carry the ID of the import's transaction.
func TestTheMemoKnowsItsOwnRows(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, together(aTax, items(fill, catalogue(1, 3, "10")...))))
	s.Expect("select count(*) from dimp.fill_memo m, store.item i "+
		"where type = 'Item' and writer::xid = i.xmin and writer::xid = m.xmin", "3")
}
