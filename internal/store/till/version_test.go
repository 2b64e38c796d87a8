package till_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/store/till"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestEachCommitIsAnnouncedWithItsItems(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	listener := s.Connect()
	_, err := listener.Exec(t.Context(), "listen store_changed")
	must(t, err)
	var version int64
	expect := func(after, items string) {
		t.Helper()
		changed, err := till.ChangedSince(t.Context(), s.Conn, version)
		must(t, err)
		if got := strings.Join(changed.Items, " "); got != items || changed.Version <= version {
			t.Fatalf("after %s, version %d became %d with %q; want %q", after, version, changed.Version, got, items)
		}
		version = changed.Version
		notification, err := listener.WaitForNotification(t.Context())
		must(t, err)
		if notification.Payload != fmt.Sprint(version) {
			t.Fatalf("after %s, the notification says %s, and the version is %d", after, notification.Payload, version)
		}
	}
	pan, plum := item("PAN", `TaxGroup="100"`, "9", "036000291452"), item("PLUM", "", "3", "2100077000007")
	book := item("BOOK", `TaxGroup="200"`, "5", "B")
	generalRule := taxRule(1, "100", false, rate("6", "", ""))

	s.Import(storetest.Bundle(t, storetest.Files{
		"Item.xml": storetest.XML("ItemImport", full, pan+plum+book),
		"Tax.xml":  storetest.XML("TaxImport", fill, taxes(generalRule, taxRule(1, "200", false, rate("2", "", "")))),
	}))
	expect("the first bundle", "BOOK PAN PLUM")
	moveStore(s, "A")
	expect("the store's geocode", "BOOK PAN")
	s.Feed("ItemImport", delta, `<Item ChangeType="UPD" ID="PAN" ItemCost="4"/>`)
	expect("a cost, which no till reads", "")
	s.Feed("TaxImport", fill, taxes(generalRule, taxRule(1, "200", false, rate("3", "", ""))))
	expect("one group's rate", "BOOK")

	promoted := s.Import(storetest.Feed(t, "PricingImport", full, promotion(1, "PAN", "8", "06-01", "06-30")))
	expect("a promotion", "PAN")
	s.Feed("PricingImport", full, promotion(2, "BOOK", "4", "06-01", "06-30"))
	expect("another", "BOOK")
	s.Undo(promoted.ID)
	expect("an undo", "PAN")

	s.Feed("ItemImport", full, item("TWIN", "", "1", "0036000291452"))
	expect("another spelling of a barcode", "PAN TWIN")
	s.Feed("ItemImport", full, `<Item ChangeType="DEL" ID="BOOK"/>`)
	expect("a deletion", "BOOK")
	setRules(t, s, "21IIIIIWWWWWC")
	expect("a barcode rule", "PLUM")
	setRules(t, s, "21IIIIIWWWWWC") // the same again is no commit
	_, err = overlay.Replace(t.Context(), s.Conn, []overlay.OverlayRule{{Subject: table.ItemRule, Key: "PLUM", Value: "100"}}, nil)
	must(t, err)
	expect("the tax overlay", "PLUM")
}

func TestAVersionOlderThanTheJournalMeansReadEverythingAgain(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	var versions []int64
	var pruneBefore time.Time
	for _, id := range []string{"1", "2", "3"} {
		pruneBefore = time.Now()
		s.Feed("ItemImport", full, item(id, "", "1"))
		version, err := till.Version(t.Context(), s.Conn)
		must(t, err)
		versions = append(versions, version)
	}
	must(t, history.Prune(t.Context(), s.Conn, pruneBefore))

	for _, unknown := range []int64{0, versions[0], versions[2] + 1} {
		if _, err := till.ChangedSince(t.Context(), s.Conn, unknown); !errors.Is(err, till.ErrReadAgain) {
			t.Errorf("version %d: got %v", unknown, err)
		}
	}
	s.Expect(fmt.Sprintf("select * from store.changed_items(%d)", versions[1]), "3")
}
