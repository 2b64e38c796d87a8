package dimp_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestUndoGoesBackInOrder(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Exec(`alter table store.store_item add foreign key (item_id) references store.item`)
	first := s.Import(storetest.Bundle(t, items(fill, catalogue(1, 3, "10")...)))
	loaded := s.Rows()
	path := storetest.Bundle(t, items(fill, catalogue(2, 4, "11")...))
	second := s.Import(path)
	other := s.Import(storetest.Bundle(t, taxes(fill, taxGroup)))

	_, err := dimp.Undo(t.Context(), s.URL, first.ID, s.Options)
	expectRefusal(t, err, fmt.Sprintf("import %d (%s) has brought Item data since", second.ID, second.Bundle))
	undo := s.Undo(second.ID)
	s.Undo(other.ID)
	storetest.Same(t, "the tables", loaded, s.Rows())
	s.Expect("select id, status, undoes from dimp.import order by 1", "1|processed|", "2|undone|", "3|undone|",
		"4|processed|2", "5|processed|3")
	for id, says := range map[int32]string{second.ID: "is undone", undo.ID: "itself an undo", 99: "there is no import 99"} {
		_, err := dimp.Undo(t.Context(), s.URL, id, s.Options)
		expectRefusal(t, err, says)
	}

	if again := s.Import(path); again.ID != 6 {
		t.Errorf("the undone bundle ran again as import %d", again.ID)
	}
	s.Undo(6)
	s.Undo(first.ID)
	storetest.Same(t, "the tables", storetest.Snapshot{}, s.Rows())
}

func TestUndoWhereTwoTypesShareATable(t *testing.T) {
	t.Parallel()
	group := func(name string) string {
		return `<PricingGroup ID="1"><LocalizedName Name="` + name + `"/></PricingGroup>`
	}
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, together(items(fill, catalogue(1, 2, "10")...), customers(full, group("First")))))
	before := s.Rows()
	withdrawing := s.Import(storetest.Bundle(t, pricing(fill, group("Second"))))
	later := s.Import(storetest.Bundle(t, together(items(delta, stocked("1", "12")), customers(full, group("Third")))))
	s.Undo(withdrawing.ID)
	s.Expect("select store.price('4241', '1'), store.price('4241', '2'), name from store.pricing_group_text", "12.00|10.00|Third")
	s.Undo(later.ID)
	storetest.Same(t, "the tables", before, s.Rows())
}

func TestTheJournalIsPruned(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	for _, price := range []string{"1", "2", "3"} {
		s.Import(storetest.Bundle(t, items(delta, stocked("1", price))))
	}
	s.Exec("update dimp.import_file set finished_at = now() - case id when 3 then interval '34 days' else '36 days' end")
	s.Import(storetest.Bundle(t, taxes(fill, taxGroup)))
	s.Expect("select opening_price from dimp.journal_store_item", "2.00")
	s.Undo(3)
	_, err := dimp.Undo(t.Context(), s.URL, 2, s.Options)
	expectRefusal(t, err, "older than journal_retention")

	s.Options.JournalRetention = time.Microsecond
	s.Import(storetest.Bundle(t, taxes(full, taxGroup)))
	s.Expect("select count(*) from dimp.journal_store_item", "0")
}
