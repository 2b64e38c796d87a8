package dimp_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/labels"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

const threePrices = "select store.price('4241', '1'), store.price('4241', '2'), store.price('4241', '3')"

// listedAt lists some items in a price event, at one price.
func listedAt(price string, ids ...string) (xml string) {
	for _, id := range ids {
		xml += fmt.Sprintf(`<Item ID=%q><Price>%s</Price></Item>`, id, price)
	}
	return xml
}

func undoPart(t *testing.T, s *storetest.Store, id int32, item string, files ...string) (*dimp.Result, error) {
	options := s.Options
	options.UndoItem, options.UndoFiles = item, files
	return dimp.Undo(t.Context(), s.URL, id, options)
}

func TestUndoRefusesOnlyForTheSameRecords(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	person := func(name string) files {
		return customers(delta, `<Customer ChangeType="UPD" ID="C-SECRET" FirstName="`+name+`"/>`)
	}
	known := customers(delta, `<Customer ChangeType="ADD" ID="C-SECRET"/>`)
	s.Import(storetest.Bundle(t, together(items(fill, catalogue(1, 3, "10")...), known)))
	before := s.Rows()
	mistake := s.Import(storetest.Bundle(t, together(items(delta, stocked("1", "12"), `<Item ChangeType="DEL" ID="2"/>`), person("Bo"))))
	for says, later := range map[string]files{
		"for the same records: item 1;":       items(delta, stocked("1", "12")),                             // unchanged
		"for the same records: item 2;":       items(delta, `<Item ChangeType="UPD" ID="2" ItemCost="1"/>`), // skipped
		"for the same records: one customer;": person("Al"),
	} {
		id := s.Import(storetest.Bundle(t, later)).ID
		_, err := undoPart(t, s, mistake.ID, "")
		expectRefusal(t, err, says)
		s.Undo(id)
	}

	path := storetest.Bundle(t, items(delta, stocked("3", "11"), stocked("3", "11")))
	other := s.Import(path)
	if err := os.Rename(path, path+".away"); err != nil {
		t.Fatal(err)
	}
	_, err := undoPart(t, s, mistake.ID, "")
	expectRefusal(t, err, "cannot tell without a copy of that bundle at "+path)
	if err := os.Rename(path+".away", path); err != nil {
		t.Fatal(err)
	}
	s.Undo(mistake.ID)
	s.Expect(threePrices, "10.00|10.00|11.00")
	s.Undo(other.ID)
	storetest.Same(t, "the tables", before, s.Rows())
}

func TestUndoOfAnItemAndThenOfTheRest(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	// Event 2 wins the tie for item 1, and must do so again after the undo.
	s.Import(storetest.Bundle(t, together(items(fill, catalogue(1, 3, "10")...),
		pricing(delta, priceChange(1, "06-01", listedAt("7", "1", "2")), priceChange(2, "06-01", listedAt("8", "1"))))))
	liveRows := rowsQuery(func(t *table.Table) string { return t.Live() })
	states := []string{s.Query(liveRows)}
	night := s.Import(storetest.Bundle(t, together(items(delta, catalogue(1, 3, "11")...),
		pricing(delta, priceChange(1, "06-01", listedAt("9", "1", "2")), priceChange(3, "06-02", listedAt("6", "1"))))))
	states = append(states, s.Query(liveRows))

	options := s.Options
	options.UndoItem = "1"
	preview, err := dimp.PlanUndo(t.Context(), s.URL, night.ID, options)
	want := []dimp.Changes{{Type: "Item", Before: 3, Changed: 1}, {Type: "Pricing", Before: 3, Changed: 1, Removed: 1}}
	if err != nil || !slices.Equal(preview.Changes, want) || preview.Prices.Changed != 1 {
		t.Fatalf("the preview is %+v, %v", preview, err)
	}
	s.Expect(threePrices, "6.00|9.00|11.00")

	undo, err := undoPart(t, s, night.ID, "1")
	if err != nil {
		t.Fatal(err)
	}
	states = append(states, s.Query(liveRows))
	s.Expect(threePrices, "8.00|9.00|11.00")
	s.Expect("select status from dimp.import where id = 2", "partial")
	s.Expect(openProblems, "undone|2")
	s.Expect("select count(*) from dimp.lacking_record", "3")
	page, err := labels.OfImport(s.Conn, undo.ID, storetest.Chicago).Page(t.Context(), paging.Page{Limit: 10})
	if err != nil || page.Total != 1 || page.Changes[0].ItemID != "1" {
		t.Errorf("the undo's labels are %+v, %v", page, err)
	}
	_, err = undoPart(t, s, night.ID, "1")
	expectRefusal(t, err, `has no change to item "1"`)

	// The correction of that item does not keep the rest from being undone.
	correction := s.Import(storetest.Bundle(t, items(delta, stocked("1", "12"))))
	states = append(states, s.Query(liveRows))
	for _, id := range []int32{night.ID, correction.ID} {
		s.Undo(id)
		states = append(states, s.Query(liveRows))
	}
	if last := states[len(states)-1]; last != states[0] {
		t.Errorf("the tables are\n%s\nwant\n%s", last, states[0])
	}
	err = pgx.BeginFunc(t.Context(), s.Conn, func(tx pgx.Tx) error {
		past, err := history.PastBefore(t.Context(), tx, night.ID, storetest.Chicago)
		for state, want := range states {
			got := s.Query(rowsQuery(func(t *table.Table) string { return past.Table(t, table.Names(t.WithOrigin()), state) }))
			if got != want {
				t.Errorf("in state %d the past has\n%s\nwant\n%s", state, got, want)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestUndoOfAPartOfAFill(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	night := func(price, day string) string {
		return storetest.Bundle(t, together(items(fill, catalogue(1, 3, price)...),
			pricing(fill, priceChange(1, day, listedAt("7", "1", "2")))))
	}
	s.Import(night("10", "06-01"))
	wrong := s.Import(night("11", "06-02"))
	wanted := s.Data()
	for says, part := range map[string]string{
		`the terms of price change 1, which item "1" shares`: "1",
		"Pricing.xml came after it in import 2":              " Item.xml",
		`no file "Tax.xml" in the tables; it has Item.xml`:   " Tax.xml",
	} {
		words := strings.Split(part, " ")
		_, err := undoPart(t, s, wrong.ID, words[0], words[1:]...)
		expectRefusal(t, err, says)
	}
	if _, err := undoPart(t, s, wrong.ID, "3"); err != nil {
		t.Fatal(err)
	}
	s.Expect(threePrices, "7.00|7.00|10.00")

	// The next fill must not skip the item, although its bytes are those of the last.
	s.Import(night("11", "06-02"))
	storetest.Same(t, "after the next night", wanted, s.Data())
	s.Expect("select count(*) from dimp.problem where closed_at is null", "0")
}

func TestWhatIsLackingAfterAnUndoThatPasses(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	send := func(records ...string) int32 { return s.Import(storetest.Bundle(t, items(delta, records...))).ID }
	send(catalogue(1, 2, "10")...)
	mistake := send(stocked("1", "90"), stocked("2", "10"))
	send(stocked("2", "11"))
	s.Undo(mistake)
	s.Expect(openProblems, "undone|2")
	correction := send(stocked("1", "9"))
	s.Expect("select count(*) from dimp.problem where closed_at is null", "0")

	// Item 2 is still there, but item 1 is lacking again.
	s.Undo(correction)
	s.Expect(openProblems, "undone|2", fmt.Sprint("undone|", correction))
}
