package dimp_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/labels"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// in2026 reads a time such as "06-01 12:00", in the store's zone.
func in2026(text string) time.Time {
	moment, err := time.ParseInLocation("2006-01-02 15:04", "2026-"+text, storetest.Chicago)
	if err != nil {
		panic(err)
	}
	return moment
}

// backdate moves an import to another time. It keeps the journal from being pruned for that.
func backdate(s *storetest.Store, result *dimp.Result, to time.Time) *dimp.Result {
	s.Options.JournalRetention = 200 * 365 * 24 * time.Hour
	s.Query("update dimp.import set finished_at = $2 where id = $1", result.ID, to)
	s.Query("update dimp.import_file set finished_at = $2 where import_id = $1", result.ID, to)
	return result
}

func expectLabels(t *testing.T, list labels.List, want ...string) {
	t.Helper()
	page, err := list.Page(t.Context(), paging.Page{Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range page.Changes {
		line := fmt.Sprintf("%s %s %s>%s %s %s",
			c.ItemID, c.From.Format("01-02 15:04"), labels.AmountCell(c.Old), labels.AmountCell(c.New), c.Cause, c.ImportCell())
		got = append(got, strings.TrimSpace(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the labels are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLabelsThroughAPromotionAndAnUndo(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	between := func(from, until string) labels.List {
		return labels.Between(s.Conn, "4241", price.Span{From: in2026(from), Until: in2026(until)})
	}
	backdate(s, s.Import(storetest.Bundle(t, items(fill, catalogue(1, 2, "10")...))), in2026("05-01 02:00"))
	sale := backdate(s, s.Import(storetest.Bundle(t, pricing(delta, promotion(1, "", at("8"))))), in2026("05-20 02:00"))
	later := pricing(delta, priceChange(2, "07-10", at("11")), clearance(3, "08-01", `ResetDateTime="2026-08-05T00:00:00"`, at("5")),
		promotion(4, `PricingGroupID="1"`, at("1")))
	backdate(s, s.Import(storetest.Bundle(t, later)), in2026("05-21 02:00"))
	wrong := backdate(s, s.Import(storetest.Bundle(t, items(delta, stocked("2", "12")))), in2026("06-10 02:00"))
	undo := backdate(s, s.Undo(wrong.ID), in2026("06-10 09:30"))

	expectLabels(t, between("04-01 00:00", "09-01 00:00"),
		"1 05-01 02:00 >10.00 import 1",
		"1 06-01 00:00 10.00>8.00 promotion_start",
		"1 07-01 00:00 8.00>10.00 promotion_end",
		"1 07-10 00:00 10.00>11.00 price_change",
		"1 08-01 00:00 11.00>5.00 clearance_start",
		"1 08-05 00:00 5.00>11.00 clearance_end",
		"2 05-01 02:00 >10.00 import 1",
		"2 06-10 02:00 10.00>12.00 import 4",
		"2 06-10 09:30 12.00>10.00 undo 5")
	expectLabels(t, between("05-31 00:00", "06-01 00:00"))
	expectLabels(t, between("06-01 00:00", "06-02 00:00"), "1 06-01 00:00 10.00>8.00 promotion_start")
	expectLabels(t, between("06-10 05:00", "06-11 00:00"), "2 06-10 09:30 12.00>10.00 undo 5")
	expectLabels(t, between("07-01 00:00", "07-02 00:00"), "1 07-01 00:00 8.00>10.00 promotion_end")

	expectLabels(t, labels.OfImport(s.Conn, sale.ID, storetest.Chicago), "1 06-01 00:00 10.00>8.00", "1 07-01 00:00 8.00>10.00")
	expectLabels(t, labels.OfImport(s.Conn, wrong.ID, storetest.Chicago), "2 06-10 02:00 10.00>12.00")
	expectLabels(t, labels.OfImport(s.Conn, undo.ID, storetest.Chicago), "2 06-10 09:30 12.00>10.00")

	// The undone import's journal is kept as long as its undo's.
	if err := history.Prune(t.Context(), s.Conn, in2026("06-10 05:00")); err != nil {
		t.Fatal(err)
	}
	expectLabels(t, between("06-10 05:00", "06-11 00:00"), "2 06-10 09:30 12.00>10.00 undo 5")
	_, err := between("05-20 00:00", "06-11 00:00").Page(t.Context(), paging.Page{Limit: 1})
	beyond, isBeyond := errors.AsType[*history.BeyondJournalError](err)
	if !isBeyond || !beyond.KnownSince.Equal(in2026("05-21 02:00")) {
		t.Errorf("beyond the journal: %v", err)
	}
}

func TestHistoryNamesTheFileThatAnUndoTookBack(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, together(items(fill, stocked("1", "10")), pricing(delta, priceChange(1, "05-01", at("11"))))))
	removal := s.Import(storetest.Bundle(t, together(items(delta, stocked("1", "9")), pricing(fill, priceChange(2, "05-01", at("12"))))))
	again := s.Import(storetest.Bundle(t, pricing(delta, priceChange(1, "05-01", at("13")))))
	s.Undo(again.ID)
	undo := s.Undo(removal.ID)

	events, err := price.History(t.Context(), s.Conn, "1", storetest.Chicago)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range events {
		if e.ImportID == undo.ID && !strings.HasPrefix(e.What, "terms") {
			got = append(got, e.File+": "+e.What+" "+e.Action)
		}
	}
	slices.Sort(got)
	want := []string{
		"Item.xml: item in store 04241 changed",
		"Item.xml: text in en changed",
		"Pricing.xml: price change 1 in store 04241 added",
		"Pricing.xml: price change 2 in store 04241 removed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the undo's events are %q, want %q", got, want)
	}
}

// Whatever is imported and undone, the Past has the rows that the tables really had after
// each commit, and the labels lead to the prices that a till really got.
func TestThePastIsWhatTillsSaw(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	days := []string{"05-02", "05-20", "06-05", "06-12", "06-16", "06-22", "06-28"}
	rapid.Check(t, func(t *rapid.T) {
		s := shared.With(t)
		s.Empty()
		s.Exec("delete from dimp.import_message; delete from dimp.reject; delete from dimp.sent_opening_price; " +
			"delete from dimp.fill_digest; delete from dimp.fill_memo; delete from dimp.import_file; delete from dimp.import")
		var standing []int32
		var rowsAfter []string
		charged := map[time.Time]string{}
		for i, day := range days {
			result := importOrUndo(t, s, &standing)
			backdate(s, result, in2026(day+" 12:00"))
			rowsAfter = append(rowsAfter, s.Query(rowsQuery(func(t *table.Table) string { return t.Live() })))
			next := in2026("07-03 00:00")
			if i+1 < len(days) {
				next = in2026(days[i+1] + " 12:00")
			}
			for _, moment := range []time.Time{in2026(day + " 12:00"), in2026(day+" 00:00").AddDate(0, 0, 3), next.Add(-time.Hour)} {
				charged[moment] = s.Query("select coalesce(store.price('04241', '1', $1), 0.00)", moment)
			}
		}

		first := rapid.IntRange(0, len(days)-1).Draw(t, "first")
		from := in2026(days[first] + " 12:00")
		err := pgx.BeginFunc(t.Context(), s.Conn, func(tx pgx.Tx) error {
			past, err := history.PastAt(t.Context(), tx, from)
			for i := first; i < len(days) && err == nil; i++ {
				state := past.StateAt(in2026(days[i] + " 12:00"))
				got := s.Query(rowsQuery(func(t *table.Table) string { return past.Table(t, table.Names(t.WithOrigin()), state) }))
				if got != rowsAfter[i] {
					t.Fatalf("on %s the past has\n%s\nwant\n%s", days[i], got, rowsAfter[i])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}

		span := price.Span{From: from.Add(time.Minute), Until: in2026("07-03 00:00")}
		page, err := labels.Between(s.Conn, "04241", span).Page(t.Context(), paging.Page{Limit: 100})
		if err != nil {
			t.Fatal(err)
		}
		for moment, want := range charged {
			shelf := charged[from]
			for _, c := range page.Changes {
				if c.ItemID == "1" && !c.From.After(moment) {
					_, now := c.Amounts()
					shelf = now.String()
				}
			}
			if moment.After(from) && shelf != want {
				t.Fatalf("at %s the shelf has %s, and a till had %s", moment, shelf, want)
			}
		}
	})
}

// importOrUndo undoes one of the standing imports if that is drawn and allowed, and else imports a bundle.
func importOrUndo(t *rapid.T, s *storetest.Store, standing *[]int32) *dimp.Result {
	back := pick(t, 0, 0, 1, 1, 2)
	if back > 0 && back <= len(*standing) {
		place := len(*standing) - back
		undo, err := dimp.Undo(t.Context(), s.URL, (*standing)[place], s.Options)
		if err == nil {
			*standing = slices.Delete(*standing, place, place+1)
			return undo
		}
	}
	itemFile := items(pick(t, fill, delta), stocked(pick(t, "1", "1", "2"), pick(t, "10", "11")))
	pricingFile := pricing(pick(t, fill, delta), rapid.SliceOfN(rapid.Custom(drawPricing), 0, 3).Draw(t, "records")...)
	result := s.Import(storetest.Bundle(t, pick(t, itemFile, pricingFile, together(itemFile, pricingFile))))
	*standing = append(*standing, result.ID)
	return result
}

// rowsQuery lists the rows of the tables that give a price.
func rowsQuery(rowsOf func(*table.Table) string) string {
	var queries []string
	for _, name := range []string{"item", "store_item", "withdrawn_opening_price", "price_event", "price_event_item"} {
		t := table.Named(name)
		queries = append(queries, fmt.Sprintf("select '%s' || row(%s)::text from %s r", name, table.Names(t.WithOrigin()), rowsOf(t)))
	}
	return strings.Join(queries, " union all ") + " order by 1"
}

// An Item file ends a withdrawal, and then the fill that made it is undone.
func TestLabelsKeepARowThatALaterImportOvertook(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	backdate(s, s.Import(storetest.Bundle(t, items(fill, stocked("1", "10")))), in2026("05-01 02:00"))
	withdrawing := backdate(s, s.Import(storetest.Bundle(t, pricing(fill))), in2026("05-02 02:00"))
	later := backdate(s, s.Import(storetest.Bundle(t, items(delta, stocked("1", "12")))), in2026("05-03 02:00"))
	backdate(s, s.Undo(withdrawing.ID), in2026("05-04 02:00"))
	backdate(s, s.Undo(later.ID), in2026("05-05 02:00"))
	expectLabels(t, labels.Between(s.Conn, "", price.Span{From: in2026("05-02 00:00"), Until: in2026("06-01 00:00")}),
		"1 05-02 02:00 10.00> import 2", "1 05-03 02:00 >12.00 import 3", "1 05-05 02:00 12.00>10.00 undo 5")
}

// Past 30,000 items the facts are read from whole tables, and not item by item.
func TestLabelsOfVeryManyItems(t *testing.T) {
	t.Parallel()
	const count = 30_001
	s := storetest.New(t)
	backdate(s, s.Import(storetest.Bundle(t, items(fill, catalogue(1, count, "10")...))), in2026("05-01 02:00"))
	var listings strings.Builder
	for id := 1; id <= count; id++ {
		fmt.Fprintf(&listings, `<Item ID="%d"><Price>8</Price></Item>`, id)
	}
	sale := backdate(s, s.Import(storetest.Bundle(t, pricing(delta, promotion(1, "", listings.String())))), in2026("05-20 02:00"))
	backdate(s, s.Undo(sale.ID), in2026("06-01 09:00"))

	spool, err := labels.Between(s.Conn, "", price.Span{From: in2026("06-01 00:00"), Until: in2026("06-02 00:00")}).Spool(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	var csv strings.Builder
	if err := spool.WriteCSV(t.Context(), &csv, true); err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{",10.00,8.00,2026-06-01 00:00:00,promotion_start,\r\n", ",8.00,10.00,2026-06-01 09:00:00,undo,3\r\n"} {
		if got := strings.Count(csv.String(), ",At 10,04241"+row); got != count {
			t.Errorf("%d rows end in %q, want %d", got, row, count)
		}
	}
}

// The release gave each file of an import a commit of its own.
func TestLabelsOfWhatTheReleaseImported(t *testing.T) {
	t.Parallel()
	s := releasedStore(t)
	s.Exec("update dimp.import_file set finished_at = '2026-05-01 02:00-05'::timestamptz + id * interval '1 minute'")
	conn, err := dimp.Connect(t.Context(), s.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	expectLabels(t, labels.Between(conn, "", price.Span{From: in2026("05-01 00:00"), Until: in2026("05-02 00:00")}),
		"1 05-01 02:03 >10.00 import 1", "2 05-01 02:03 >10.00 import 1", "3 05-01 02:03 >10.00 import 1", "4 05-01 02:03 >10.00 import 1")
	expectLabels(t, labels.OfImport(conn, 1, storetest.Chicago),
		"1 05-01 02:04 >10.00", "1 06-01 00:00 >11.00", "2 05-01 02:04 >10.00", "3 05-01 02:04 >10.00", "4 05-01 02:04 >10.00")
}
