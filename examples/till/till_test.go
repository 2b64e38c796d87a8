package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openTill returns a till that has signed in as the role till, and that follows the store.
func openTill(t *testing.T, s *storetest.Store) *Till {
	must(t, cluster.AdmitTills(t.Context(), s.Conn, "secret"))
	till, err := Open(t.Context(), strings.Replace(s.URL, "user=dimp", "user=till", 1), "04241")
	must(t, err)
	var following sync.WaitGroup
	following.Go(func() {
		if err := till.Follow(t.Context()); t.Context().Err() == nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		following.Wait()
		_ = till.Close(context.Background()) // the end of the test may have broken a connection
	})
	return till
}

func TestTheCacheFollowsTheStore(t *testing.T) {
	s := storetest.New(t)
	s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "5"))
	database, err := backup.Open(t.Context(), s.URL, s.URL)
	must(t, err)
	defer database.Close()
	dump, err := os.Create(filepath.Join(t.TempDir(), "dump"))
	must(t, err)
	defer dump.Close()
	must(t, database.Dump(t.Context(), dump))

	till := openTill(t, s)
	now := time.Date(2026, 6, 30, 12, 0, 0, 0, storetest.Chicago)
	amountOf := func(code string) string {
		lines, err := till.Scan(t.Context(), code, now)
		must(t, err)
		return lines[0].Amount
	}
	expect := func(what, code, want string) {
		t.Helper()
		if got := amountOf(code); got != want {
			t.Fatalf("%s: %s rings up %s, want %s", what, code, got, want)
		}
	}
	await := func(what, code, want string) {
		t.Helper()
		storetest.Await(t, what, func() bool { return amountOf(code) == want })
	}

	// Nothing announces an edit by hand, so this one shows whether item 2 comes from the cache.
	expect("the first scan", "B2", "5.00")
	s.Exec("update store.store_item set opening_price = 99 where item_id = '2'")
	expect("the first scan", "B1", "5.00")

	raised := s.Import(storetest.Feed(t, "ItemImport", "FullIncremental", storetest.Items(1, 1, "6")))
	await("the new price", "B1", "6.00")
	expect("an item that no import has changed", "B2", "5.00")
	s.Undo(raised.ID)
	await("the price after an undo", "B1", "5.00")

	s.Feed("PricingImport", "FullIncremental", `<PriceChange ID="1" StartDate="2026-06-01"><Item ID="1"><Price>7</Price></Item></PriceChange>`+
		`<PriceChange ID="2" StartDate="2026-07-01"><Item ID="1"><Price>8</Price></Item></PriceChange>`)
	await("a price change", "B1", "7.00")
	now = now.Add(12 * time.Hour)
	expect("at midnight", "B1", "8.00")

	_, err = dump.Seek(0, io.SeekStart)
	must(t, err)
	must(t, database.Restore(t.Context(), dump, true, func() {}))
	await("the price after a restore", "B1", "5.00")
}
