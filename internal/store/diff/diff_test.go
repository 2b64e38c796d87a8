package diff_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/diff"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const fill, delta = "KillAndFill", "DeltaIncremental"

func item(id int, name, price string) string {
	return fmt.Sprintf(`<Item ID="%d"><ShortName>%s</ShortName><RetailStoreItem><RegularPrice>%s</RegularPrice>`+
		`<POSIdentity POSItemID="00%[1]d"/></RetailStoreItem></Item>`, id, name, price)
}

func journal(t *testing.T, s *storetest.Store, request diff.Request) diff.Source {
	t.Helper()
	question, err := request.Question(storetest.Chicago)
	if err != nil {
		t.Fatal(err)
	}
	return question.InJournal(t.Context(), s.Conn)
}

func verification(t *testing.T, s *storetest.Store, path string) diff.Source {
	return func(visit diff.Visitor) error {
		_, err := dimp.Verify(t.Context(), s.URL, path, s.Options, visit)
		return err
	}
}

// expect compares the differences with a line for each changed field, and one for each record that came or went.
func expect(t *testing.T, source diff.Source, want ...string) {
	t.Helper()
	var got []string
	err := source(func(d diff.Difference) error {
		if d.Action != diff.Changed {
			if d.StartsRecord {
				got = append(got, d.Key+" "+string(d.Action))
			}
			return nil
		}
		for _, line := range d.Lines() {
			got = append(got, fmt.Sprintf("%s %s.%s %s>%s", d.Key, d.Table, line.Field, line.Old, line.New))
		}
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func expectCounts(t *testing.T, f *dimp.File, want [3]int) {
	t.Helper()
	if got := [3]int{*f.Added, *f.Changed, *f.Removed}; got != want {
		t.Errorf("added, changed and removed are %v, want %v", got, want)
	}
}

func now() string { return time.Now().Format(time.RFC3339Nano) }

func TestANightIsCountedAndListedEvenAfterItsUndo(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	expectCounts(t, s.Feed("ItemImport", fill, item(1, "Pan", "10")+item(2, "Pot", "20")+item(3, "Lid", "3")), [3]int{3, 0, 0})
	before := now()
	expectCounts(t, s.Feed("ItemImport", fill, item(1, "Wok", "10")+item(3, "Lid", "3")+item(4, "Cup", "4")), [3]int{1, 1, 1})
	during := now()
	s.Undo(2)

	night := []string{"1 item_text.name Pan>Wok", "2 removed", "4 added"}
	expect(t, journal(t, s, diff.Request{ImportID: 2}), night...)
	expect(t, journal(t, s, diff.Request{Since: before, Until: during, Type: "item"}), night...)
	expect(t, journal(t, s, diff.Request{ImportID: 3}), "1 item_text.name Wok>Pan", "2 added", "4 removed")
	expect(t, journal(t, s, diff.Request{ImportID: 2, Type: "tax"}))
	expect(t, journal(t, s, diff.Request{Since: before}))

	s.Options.BatchSize = 1
	const remove = `<Item ID="%d" ChangeType="DEL"/>`
	twice := item(1, "Pan", "11") + item(1, "Pan", "12")
	andBack := item(2, "Urn", "20") + item(2, "Pot", "20") + fmt.Sprintf(remove, 3) + item(3, "Lid", "3")
	cameAndWent := item(5, "Jug", "5") + fmt.Sprintf(remove, 5)
	expectCounts(t, s.Feed("ItemImport", delta, twice+andBack+cameAndWent), [3]int{0, 1, 0})

	s.Exec("update dimp.import_file set pruned = true where id <= 2")
	err := journal(t, s, diff.Request{ImportID: 2})(func(diff.Difference) error { return nil })
	if _, isBeyond := errors.AsType[*history.BeyondJournalError](err); !isBeyond {
		t.Errorf("a pruned import gives %v", err)
	}
}

func TestVerifyFindsEditsByHandAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	everything := storetest.Bundle(t, storetest.EveryField())
	s.Import(everything)
	expect(t, verification(t, s, everything))

	s.Exec("update store.employee_password set password = 'hunter2'")
	var csv strings.Builder
	_, err := verification(t, s, everything).WriteCSV(&csv, diff.StoreAndBundle, true)
	if err != nil || !strings.Contains(csv.String(), "password,•••,•••") {
		t.Errorf("a changed password gives %v and %s", err, &csv)
	}

	night := storetest.Feed(t, "ItemImport", fill, item(1, "Pan", "10")+item(2, "Pot", "20")+item(3, "Lid", "3"))
	s.Import(night)
	s.Exec(`update store.store_item set opening_price = 2 where item_id = '2';
		delete from store.item where item_id = '3';
		insert into store.item (item_id) values ('9')`)
	const log = "select (select count(*) from dimp.import), (select count(*) from dimp.import_file), (select count(*) from dimp.problem)"
	versions, logged := s.Versions(), s.Query(log)
	expect(t, verification(t, s, night), "2 store_item.opening_price 2.00>20.00", "3 added", "9 removed")
	storetest.Same(t, "after verify", versions, s.Versions())
	s.Expect(log, logged)

	for _, bad := range []string{storetest.Feed(t, "ItemImport", delta, ""), storetest.Feed(t, "ItemImport", fill, item(1, "Pan", "ten"))} {
		err := verification(t, s, bad)(func(diff.Difference) error { return nil })
		if _, isRefusal := errors.AsType[dimp.Refusal](err); !isRefusal {
			t.Errorf("a bundle that cannot be compared gives %v", err)
		}
	}
}

func promotion(id int, attributes, price string) string {
	return fmt.Sprintf(`<PricePromotion ID="%d" Type="NewPrice" StartDateTime="2020-01-01T00:00:00" EndDateTime="2099-01-01T00:00:00" %s>`+
		`<Name>Sale</Name><NewPrice>%[3]s</NewPrice><Item ID="1"><Price>%[3]s</Price></Item></PricePromotion>`, id, attributes, price)
}

func TestVerifyFindsATieThatFellTheOtherWay(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	first, second := promotion(1, "", "5"), promotion(2, "", "5")
	s.Feed("PricingImport", fill, first+second)
	expect(t, verification(t, s, storetest.Feed(t, "PricingImport", fill, first+second)))
	swapped := storetest.Feed(t, "PricingImport", fill, second+first)
	totals, err := verification(t, s, swapped).Each(func(diff.Difference) error { return nil })
	if err != nil || len(totals) != 1 || totals[0].Changed == 0 {
		t.Errorf("got %v and %v", totals, err)
	}
}

func TestRecallGivesWhatTheTillsChargedThen(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	beforeAll := time.Now()
	s.Feed("ItemImport", fill, item(1, "Pan", "10"))
	atFirst := time.Now()
	s.Feed("ItemImport", delta, item(1, "Wok", "1")+item(2, "Pot", "2"))
	mistaken := time.Now()
	s.Undo(2)
	s.Feed("PricingImport", delta, promotion(7, "", "8")+promotion(8, `PricingGroupID="3"`, "6"))
	promoted := time.Now()
	s.Undo(4)

	for _, c := range []struct {
		question price.Question
		want     []string
	}{
		{price.Question{Item: "1", At: beforeAll}, []string{"costs 10.00", "cannot know"}},
		{price.Question{Item: "1", At: atFirst}, []string{"(Pan) cost 10.00", "in import 1 "}},
		{price.Question{Item: "2", At: atFirst}, []string{"was not in the store"}},
		{price.Question{Item: "001", At: mistaken}, []string{"(Wok) cost 1.00", "in import 2 "}},
		{price.Question{Item: "002", At: mistaken}, []string{"(Pot) cost 2.00"}},
		{price.Question{Item: "1", At: promoted}, []string{"cost 8.00", "promotion 7 (Sale)", "in import 4 "}},
		{price.Question{Item: "1", At: promoted, PricingGroup: new(int64(3))}, []string{"cost 6.00", "pricing group 3"}},
		{price.Question{Item: "1", At: time.Now()}, []string{"costs 10.00"}},
	} {
		answer, err := price.Recall(t.Context(), s.Conn, c.question)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.Join(answer.Sentences(), " ")
		for _, want := range c.want {
			if !strings.Contains(text, want) {
				t.Errorf("%q lacks %q", text, want)
			}
		}
	}
	s.Exec("update dimp.import_file set pruned = true where id <= 2")
	_, err := price.Recall(t.Context(), s.Conn, price.Question{Item: "1", At: atFirst})
	if _, isBeyond := errors.AsType[*history.BeyondJournalError](err); !isBeyond {
		t.Errorf("a time beyond the journal gives %v", err)
	}
}

// The counts come from the engine and the list from the journal, so each checks the other.
func TestCountsAgreeWithTheJournal(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.BatchSize = 2
	histories := rapid.Custom(storetest.History)
	for seed := range 1 {
		for _, files := range histories.Example(seed) {
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if !strings.HasSuffix(name, ".xml") {
					continue
				}
				alone := storetest.Files{name: files[name], "a.jpg": files["a.jpg"], "images/b.jpg": files["images/b.jpg"]}
				result := s.Try(storetest.Bundle(t, alone))
				if !result.Repeat {
					expectCounts(t, result.File(name), countRecords(t, journal(t, s, diff.Request{ImportID: result.ID})))
				}
			}
		}
	}
}

func countRecords(t *testing.T, source diff.Source) (counts [3]int) {
	t.Helper()
	err := source(func(d diff.Difference) error {
		if d.StartsRecord && table.Named(d.Record).HoldsRecords() {
			counts[slices.Index([]diff.Action{diff.Added, diff.Changed, diff.Removed}, d.Action)]++
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return counts
}
