package dimp_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestTillsSeeABundleOnlyAtItsEnd(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	const scan = "select price from store.lookup('4241', 'B2')"
	g := newGate(s, "store.price_event_item")
	options := s.Options
	options.BatchSize = 1
	path := storetest.Bundle(t, together(items(delta, catalogue(1, 3, "0")...), pricing(delta, repriced(2, 2, "2020-01-01", "5")...)))
	ended := start(t.Context(), s.URL, path, options)
	g.await(t, ended)
	s.Expect(scan)

	storetest.Await(t, "the report of progress", func() bool {
		i, err := importlog.ImportByID(t.Context(), s.Conn, 1)
		return err == nil && i.Status == dimp.Running && i.Progress.File == "Pricing.xml" && i.Progress.Percent > 50 &&
			summary(i) == "Item.xml running 3/0/0/0, Pricing.xml running 1/0/0/0"
	})
	g.open()
	expectFiles(t, (<-ended).result, "Item.xml processed 3/0/0/0, Pricing.xml"+done)
	s.Expect(scan, "5.00")
	s.Expect("select distinct commit_number, progress from dimp.import_file, dimp.import", "1|")
}

// Past 64 of them, every till's query would have to look in pg_subtrans.
func TestBatchesTakeNoSubtransactions(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.BatchSize = 1
	s.Try(storetest.Bundle(t, items(delta, append(catalogue(1, 70, "1"), badItem, stocked("71", "1"))...)))
	s.Expect("select count(*), count(distinct xmin::text) from store.item", "71|1")
}

func TestALaterFileSeesAnEarlierOnesRows(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Import(storetest.Bundle(t, items(fill, catalogue(1, 6, "1")...)))
	s.Options.BatchSize = 1
	s.Import(storetest.Bundle(t, together(
		named("Item1.xml", items(delta, catalogue(1, 8, "2")...)),
		named("Item2.xml", items(delta, catalogue(1, 8, "1")...)))))
	s.Expect("select count(*), max(opening_price) from store.store_item", "8|1.00")
}

func TestABundleWithNoFeedFails(t *testing.T) {
	t.Parallel()
	play(t, []scenario{{name: "notes alone", bundle: files{"notes.xml": "<Notes/>"}, status: dimp.Failed, says: []string{"no feed"}}})
}

var shrunkItems = items(fill, catalogue(1, 10, "10")...)

func approve(t *testing.T, s *storetest.Store, id int32, without ...string) *dimp.Result {
	t.Helper()
	options := s.Options
	options.Without = without
	result, err := dimp.Approve(t.Context(), s.URL, id, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSellingFilesAreHeldTogether(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	before := s.Rows()
	held := s.Try(storetest.Bundle(t, together(aTax, shrunkItems, aPrice)))
	expectFiles(t, held, "Tax.xml held 0/0/0/1, Item.xml held 0/0/0/10, Pricing.xml held 0/0/0/1")
	if reason := held.HoldReason(); reason.Name != "Item.xml" {
		t.Errorf("it is held for %s", reason.Name)
	}
	storetest.Same(t, "the tables", before, s.Rows())

	options := s.Options
	options.Without = []string{"Items.xml"}
	_, err := dimp.Approve(t.Context(), s.URL, held.ID, options)
	expectRefusal(t, err, "it has Tax.xml, Item.xml, Pricing.xml")
	expectFiles(t, approve(t, s, held.ID, "Item.xml"), "Tax.xml"+done+", Item.xml discarded 0/0/0/0, Pricing.xml"+done)
	s.Expect("select count(*), store.price('4241', '1') from store.item", "200|11.00")
}

func TestHalfAFillCannotBeApproved(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	held := s.Try(storetest.Bundle(t, together(shrunkItems, named("Item2.xml", items(fill, stocked("11", "10"))))))
	s.Options.Without = []string{"Item2.xml"}
	_, err := dimp.Approve(t.Context(), s.URL, held.ID, s.Options)
	expectRefusal(t, err, "one Kill And Fill")
}

func manyCustomers() files {
	return customers(fill, each(1, 30, `<Customer ChangeType="ADD" ID="C%d"/>`)...)
}

func TestAHeldCustomerFileKeepsNoPricesAway(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	s.Import(storetest.Bundle(t, manyCustomers()))
	held := s.Try(storetest.Bundle(t, together(customers(fill), aPrice, manifest("Customer.xml[]", "Pricing.xml[Customer.xml]"))))
	expectFiles(t, held, "Customer.xml held 0/0/0/0, Pricing.xml"+done)
	s.Expect("select count(*), store.price('4241', '1') from store.customer", "30|11.00")
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	t.Run("a file that it unblocks", func(t *testing.T) {
		s := guarded(t)
		s.Import(storetest.Bundle(t, manyCustomers()))
		held := s.Try(storetest.Bundle(t, together(shrunkItems, customers(fill), manifest("Item.xml[]", "Customer.xml[]"))))
		expectFiles(t, held, "Item.xml held 0/0/0/10, Customer.xml held 0/0/0/0")
		s.Exec("update dimp.import_file set status = 'blocked', waiting = true, held_for = null " +
			"where name = 'Customer.xml' and status = 'held'")
		expectFiles(t, approve(t, s, held.ID), "Item.xml processed 10/0/0/0, Customer.xml held 0/0/0/0")
		storetest.Says(t, approve(t, s, held.ID), dimp.Processed)
	})
	t.Run("an alarm that leaving a file out raises", func(t *testing.T) {
		s := guarded(t)
		held := s.Try(storetest.Bundle(t, together(shrunkItems, pricing(fill))))
		storetest.Says(t, approve(t, s, held.ID, "Item.xml"), dimp.Held, "200 of 200 priced items")
		s.Expect("select store.price('4241', '1')", "10.00")
	})
}

func TestALatePricingFill(t *testing.T) {
	t.Parallel()
	// The Item file is applied, and the Pricing fill fails until a constraint is dropped.
	failed := func(t *testing.T) (*storetest.Store, string) {
		s := storetest.New(t)
		s.Exec("alter table store.price_event add constraint closed check (false)")
		path := storetest.Bundle(t, together(items(fill, catalogue(1, 2, "10")...), pricing(fill, priceChange(1, "06-01", at("9")))))
		expectFiles(t, s.Try(path), "Item.xml processed 2/0/0/0, Pricing.xml failed 0/0/1/0")
		s.Exec("alter table store.price_event drop constraint closed")
		return s, path
	}
	t.Run("spares its own bundle's opening prices", func(t *testing.T) {
		s, path := failed(t)
		s.Import(path)
		s.Expect("select store.price('4241', '1'), store.price('4241', '2')", "9.00|10.00")
	})
	t.Run("is refused after newer items", func(t *testing.T) {
		s, path := failed(t)
		s.Import(storetest.Bundle(t, items(delta, stocked("3", "7"))))
		storetest.Says(t, s.Try(path), dimp.Failed, "newer Item data", "--force")
		s.Expect("select store.price('4241', '3')", "7.00")
	})
	t.Run("is refused once the journal is pruned", func(t *testing.T) {
		s, path := failed(t)
		s.Options.JournalRetention = time.Microsecond
		s.Import(storetest.Bundle(t, aTax))
		storetest.Says(t, s.Try(path), dimp.Failed, "older than journal_retention", "--force")
		s.Expect("select store.price('4241', '2')", "10.00")
	})
	t.Run("forced over newer items, all can still be undone", func(t *testing.T) {
		s, path := failed(t)
		first := s.Rows()
		newer := s.Import(storetest.Bundle(t, items(delta, stocked("2", "7"))))
		second := s.Rows()
		s.Options.Force = true
		if err := importlog.SaveArchive(t.Context(), s.Conn, 1, path); err != nil {
			t.Fatal(err)
		}
		if _, err := dimp.Reprocess(t.Context(), s.URL, 1, s.Options); err != nil {
			t.Fatal(err)
		}
		_, err := dimp.Undo(t.Context(), s.URL, newer.ID, s.Options)
		expectRefusal(t, err, "dimp undo 1")
		storetest.Says(t, s.Undo(1), dimp.Processed, "only its last run was undone")
		storetest.Same(t, "without the last run", second, s.Rows())
		s.Undo(newer.ID)
		storetest.Same(t, "without the newer items", first, s.Rows())
		s.Undo(1)
		storetest.Same(t, "without anything", storetest.Snapshot{}, s.Rows())
	})
}

func TestAStoppedApprovalLeavesTheHold(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	held := s.Try(storetest.Bundle(t, shrunkItems))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, stop := range []func(){func() { s.Expect(terminate, "t") }, cancel} {
		options := s.Options
		options.BatchSize = 1000
		options.Progress = func(dimp.Progress) { stop() }
		if _, err := dimp.Approve(ctx, s.URL, held.ID, options); err == nil {
			t.Fatal("the approval went on")
		}
		logged, err := importlog.ImportByID(t.Context(), s.Conn, held.ID)
		if err != nil {
			t.Fatal(err)
		}
		storetest.Says(t, logged, dimp.Held, "remove 190 of 200")
	}
	storetest.Says(t, approve(t, s, held.ID), dimp.Processed)
}

func TestAHoldThatCannotBeWrittenAppliesNothing(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	before := s.Rows()
	if err := os.WriteFile(filepath.Join(s.Options.DataDir, "held"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := dimp.Import(t.Context(), s.URL, storetest.Bundle(t, together(shrunkItems, aPerson)), s.Options)
	if err == nil {
		t.Error("the import returned no error")
	}
	storetest.Says(t, result, dimp.Failed, "its copy cannot be written")
	s.Expect(fmt.Sprint("select distinct status, applied from dimp.import_file where import_id = ", result.ID), "failed|0")
	storetest.Same(t, "the tables", before, s.Rows())
}

func TestAnOlderFileChosenByHandDrawsAWarning(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	dated := func(day string) string {
		return storetest.Bundle(t, files{"Item.xml": `<ItemImport FillType="DeltaIncremental" CreationDate="` + day + `T01:00:00"/>`})
	}
	s.Import(dated("2026-06-02"))
	storetest.Says(t, s.Try(dated("2026-06-01")), dimp.Processed, "data created later")
}

func TestNewItemsWhosePricesWereRejectedDrawAWarning(t *testing.T) {
	t.Parallel()
	s := guarded(t)
	result := s.Try(storetest.Bundle(t,
		together(items(delta, stocked("201", "0")), pricing(delta, repriced(201, 201, "2020-01-01", "x")...))))
	storetest.Says(t, result, dimp.Partial, "Pricing.xml is partial, and new items are on sale at zero or without a price: 1, such as 201")
}

func TestADamagedEntryKeepsTheWholeBundleOut(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	bundle := together(aTax, anItem, files{"unused.jpg": "a picture"})
	for name, content := range bundle {
		archive := storetest.Zip(bundle)
		checksum := binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(content)))
		result := s.Try(storetest.Write(t, "night.zip", bytes.ReplaceAll(archive, checksum, []byte("oops"))))
		storetest.Says(t, result, dimp.Failed, name+" in the bundle is damaged")
		storetest.Same(t, "the tables", storetest.Snapshot{}, s.Rows())
	}
	s.Expect("select count(*) from dimp.import where concluded and sha256 = '' and progress is null", "3")
}
