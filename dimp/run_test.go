package dimp_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

var (
	anItem  = items(delta, stocked("1", "10"))
	aPrice  = pricing(delta, priceChange(1, "06-01", at("11")))
	aTax    = taxes(full, taxGroup)
	aPerson = customers(delta, `<Customer ChangeType="ADD" ID="C1" FirstName="Test" LastName="Customer"/>`)
)

const done = " processed 1/0/0/0"

func TestFileOrder(t *testing.T) {
	t.Parallel()
	three := together(anItem, aPrice, aTax)
	play(t, []scenario{
		{name: "by type", bundle: three, files: "Tax.xml" + done + ", Item.xml" + done + ", Pricing.xml" + done},
		{
			name:   "by the manifest before type",
			bundle: together(anItem, aTax, manifest("Tax.xml[Item.xml]", "Item.xml[]")), files: "Item.xml" + done + ", Tax.xml" + done,
		},
		{
			name: "else as listed", bundle: together(anItem, aPerson, manifest("Item.xml[]", "Customer.xml[]")),
			files: "Item.xml" + done + ", Customer.xml" + done,
		},
		{
			name: "unlisted files", bundle: together(anItem, aTax, manifest("Item.xml[]")),
			files: "Tax.xml" + done + ", Item.xml" + done, says: []string{"does not list Tax.xml"},
		},
		{
			name: "a dependency that is absent", bundle: together(anItem, manifest("Item.xml[Tax.xml]")),
			files: "Item.xml" + done, says: []string{"Tax.xml, which is not in the bundle"},
		},
		{
			name: "a cycle", bundle: together(three, manifest("Tax.xml[]", "Item.xml[Pricing.xml]", "Pricing.xml[Item.xml]")),
			status: dimp.Failed, says: []string{"Item.xml", "Pricing.xml"}, unchanged: true,
		},
		{
			name: "a listed file that is absent", bundle: together(aTax, manifest("Tax.xml[]", "Item.xml[]")),
			status: dimp.Failed, says: []string{`"Item.xml"`}, unchanged: true,
		},
		{
			name:   "the name in any case, else the root, else skipped",
			bundle: together(named("TAXES.xml", aTax), named("goods.xml", anItem), files{"notes.xml": "<Notes/>"}),
			says:   []string{"notes.xml was skipped"},
			files:  "TAXES.xml" + done + ", goods.xml" + done + ", notes.xml skipped 0/0/0/0",
		},
		{
			name: "a root of another type", bundle: named("Item.xml", aTax), status: dimp.Failed,
			says: []string{"TaxImport"}, unchanged: true,
		},
		{
			name: "a failed file blocks by type", bundle: together(three, aPerson, files{"Tax.xml": "<TaxImport"}),
			status: dimp.Failed, says: []string{"depends on Tax.xml"},
			files: "Customer.xml" + done + ", Tax.xml failed 0/0/0/0, Item.xml blocked 0/0/0/0, Pricing.xml blocked 0/0/0/0",
			rows:  rows{itemIDs: ""},
		},
		{
			name:   "a failed file blocks by the manifest",
			bundle: together(items(fill, badItem), aPerson, manifest("Item.xml[]", "Customer.xml[Item.xml]")),
			status: dimp.Failed, says: []string{"depends on Item.xml"},
			files: "Item.xml failed 0/0/1/0, Customer.xml blocked 0/0/0/0", unchanged: true,
		},
		{
			name: "a partial file blocks nothing", bundle: together(items(delta, badItem), aPrice),
			status: dimp.Partial, says: []string{"[bad]"}, files: "Item.xml partial 0/0/1/0, Pricing.xml" + done,
		},
	})
}

func TestStoresAndRoles(t *testing.T) {
	t.Parallel()
	shared := storetest.New(t)
	for _, c := range []struct {
		bundle, method string
		options        dimp.Options
		refusal        string
		stores         string // of the item's store row, and of the price change
	}{
		{"MOM-4241-1.jar", delta, dimp.Options{StoreID: "04241"}, "", "04241 04241"},
		{"MOM-00007-1.jar", delta, dimp.Options{StoreID: "4241"}, "for store 00007", ""},
		{"MOM-CORP-1.jar", delta, dimp.Options{StoreID: "4241"}, "", "CORP CORP"},
		{"items-full-v2.zip", delta, dimp.Options{StoreID: "4241"}, "", "04241 04241"},
		{"items.zip", delta, dimp.Options{}, "", "CORP CORP"},
		{"MOM-00007-2.jar", delta, dimp.Options{Central: true}, "", "00007"},
		{"MOM-00007-3.jar", fill, dimp.Options{Central: true}, "CORP bundle", ""},
		{"MOM-CORP-2.jar", fill, dimp.Options{Central: true, Strict: true}, "", "CORP"},
	} {
		t.Run(c.bundle, func(t *testing.T) {
			s := shared.With(t)
			s.Empty()
			s.Options = c.options
			result := s.Try(storetest.Write(t, c.bundle,
				storetest.Zip(together(items(c.method, stocked("1", "10")), aPrice, manifest("Item.xml[]", "Pricing.xml[]")))))
			status := dimp.Processed
			if c.refusal != "" {
				status = dimp.Failed
			}
			storetest.Says(t, result, status, c.refusal)
			rows{"select store_id from store.store_item union all select store_id from store.price_event": c.stores}.expect(t, s)
		})
	}
}

func TestBundleSeenAgain(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	path := storetest.Bundle(t, together(aTax, items(delta, stocked("1", "10"), badItem)))
	s.Options.KeepGoodRecords = true
	first := s.Try(path)
	s.Import(storetest.Bundle(t, items(delta, stocked("1", "20"))))
	versions := s.Versions()

	again := s.Try(path)
	storetest.Says(t, again, dimp.Partial, "nothing ran", "[bad]")
	expectFiles(t, again, summary(first))
	storetest.Same(t, "the bundle ran again", versions, s.Versions())

	s.Options.Force = true
	forced := s.Try(path)
	s.Expect(storeRows, "04241||10.00")
	if again.ID != first.ID || forced.ID == first.ID {
		t.Errorf("the imports are %d, then %d, and forced %d", first.ID, again.ID, forced.ID)
	}

	s.Options.Force = false
	s.Import(storetest.Write(t, first.Bundle, storetest.Zip(items(delta, stocked("1", "30")))))
	s.Expect(storeRows, "04241||30.00") // the same name with other content is another bundle
}

func TestFailedBundleSeenAgain(t *testing.T) {
	t.Parallel()
	const finished = "Tax.xml" + done + ", Item.xml" + done + ", Pricing.xml" + done
	for name, newer := range map[string]files{"its own type": items(delta, stocked("2", "1")), "another type": aPerson} {
		t.Run("after an import of "+name, func(t *testing.T) {
			t.Parallel()
			s := storetest.New(t)
			path := storetest.Bundle(t, together(aTax, items(fill, stocked("1", "10")), aPrice))
			s.Exec("alter table store.item add constraint closed check (false)")
			failed := s.Try(path)
			expectFiles(t, failed, "Tax.xml"+done+", Item.xml failed 0/0/1/0, Pricing.xml blocked 0/0/0/0")
			s.Exec("alter table store.item drop constraint closed; delete from store.tax_group")
			s.Import(storetest.Bundle(t, newer))

			again := s.Try(path)
			if name == "another type" {
				expectFiles(t, again, finished)
				s.Expect("select count(*) from store.tax_group", "0")
				if messages := storetest.Messages(again); again.ID != failed.ID || messages != "" {
					t.Errorf("import %d went on as %d, with:\n%s", failed.ID, again.ID, messages)
				}
				return
			}
			storetest.Says(t, again, dimp.Failed, "newer Item data", "--force")
			s.Expect(itemIDs, "2")
			s.Options.Force = true
			expectFiles(t, s.Import(path), finished)
			s.Expect(itemIDs, "1")
		})
	}
}

func TestBrokenFileSeenAgain(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.BatchSize = 2
	path := storetest.Bundle(t, items(delta, `<Item ID="1" Aisle="1"/>`, badItem, `<Item ID="3"/>`, `<Item ID="4"/>`, badItem, "<Item"))
	first, again := s.Try(path), s.Try(path)
	expectFiles(t, first, "Item.xml failed 0/0/2/3")
	expectFiles(t, again, summary(first))
	if got, want := storetest.Messages(again), storetest.Messages(first); got != want {
		t.Errorf("the messages are:\n%swant:\n%s", got, want)
	}
}

func TestSkippedFileRunsLater(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	path := storetest.Bundle(t, together(anItem, aPrice))
	s.Options.Central = true
	expectFiles(t, s.Import(path), "Item.xml"+done+", Pricing.xml skipped 0/0/0/0")
	s.Options.Central = false
	expectFiles(t, s.Import(path), "Item.xml"+done+", Pricing.xml"+done)
	s.Expect("select type, fill_type from dimp.import_file order by id", "Item|"+delta, "Pricing|"+delta)
}

// start imports in the background.
func start(ctx context.Context, url, path string, options dimp.Options) <-chan outcome {
	ended := make(chan outcome, 1)
	go func() {
		result, err := dimp.Import(ctx, url, path, options)
		ended <- outcome{result, err}
	}()
	return ended
}

const terminate = "select pg_terminate_backend(pid, 60000) from pg_stat_activity " +
	"where datname = current_database() and application_name = 'dimp'"

func TestAStoppedImportLeavesNothingAndRunsAgain(t *testing.T) {
	t.Parallel()
	records := catalogue(1, 9, "2")
	for i := range records {
		records[i] = strings.Replace(records[i], `ChangeType="UPS"`, `Aisle="1"`, 1) // an ADD that ran twice would warn
	}
	for method, records := range map[string][]string{fill: records, delta: slices.Insert(slices.Clone(records), 2, badItem)} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			path := storetest.Bundle(t, together(aTax, items(method, records...), pricing(fill, priceChange(1, "06-01", at("11")))))
			prepare := func(t *testing.T) *storetest.Store {
				t.Helper()
				s := storetest.New(t)
				s.Import(storetest.Bundle(t, items(fill, catalogue(8, 12, "1")...)))
				s.Options.BatchSize = 2
				return s
			}
			reference := prepare(t)
			want := reference.Try(path)
			wantRows := reference.Rows()

			for _, how := range []string{"cancelled", "terminated"} {
				for _, batch := range []int{1, 3} {
					t.Run(fmt.Sprint(how, " after batch ", batch), func(t *testing.T) {
						s := prepare(t)
						before := s.Rows()
						ctx, cancel := context.WithCancel(t.Context())
						defer cancel()
						options := s.Options
						options.Progress = func(p dimp.Progress) {
							switch {
							case p.File != "Item.xml" || p.Records != 2*batch:
							case how == "cancelled":
								cancel()
							default:
								s.Expect(terminate, "t")
							}
						}
						stopped, err := dimp.Import(ctx, s.URL, path, options)
						if err == nil || errors.Is(err, context.Canceled) != (how == "cancelled") {
							t.Fatalf("the import returned %v", err)
						}
						storetest.Says(t, stopped, dimp.Failed, "safe to run it again")
						if how == "cancelled" {
							s.Expect("select status from dimp.import_file where import_id = 2 order by id", "failed", "failed", "blocked")
						}
						storetest.Same(t, "the tables after the stop", before, s.Rows())

						got := s.Try(path)
						expectFiles(t, got, summary(want))
						if got.ID != stopped.ID || got.Status != want.Status || storetest.Messages(got) != storetest.Messages(want) {
							t.Errorf("import %d went on as %d, %s, with:\n%swant %s, with:\n%s", stopped.ID, got.ID,
								got.Status, storetest.Messages(got), want.Status, storetest.Messages(want))
						}
						const log = "select is_warning, line, count from dimp.import_message order by 1, 2, 3"
						s.Expect(log, reference.Query(log))
						storetest.Same(t, "the tables", wantRows, s.Rows())
					})
				}
			}
		})
	}
}

// await polls until an import is held up at a gate.
func (g gate) await(t *testing.T, ended <-chan outcome) {
	t.Helper()
	for !g.reached() {
		if len(ended) > 0 {
			t.Fatalf("the import ended early: %v", (<-ended).err)
		}
	}
}

func TestCancelEndsAStatement(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	g, path := newGate(s, "store.barcode"), storetest.Bundle(t, anItem)
	ctx, cancel := context.WithCancel(t.Context())
	ended := start(ctx, s.URL, path, s.Options)
	g.await(t, ended)
	cancel()
	if o := <-ended; !errors.Is(o.err, context.Canceled) {
		t.Errorf("the import returned %v", o.err)
	}
	rows{itemIDs: "", "select status from dimp.import": "failed"}.expect(t, s)
	g.open()
	expectFiles(t, s.Import(path), "Item.xml"+done)
}

func TestSecondImportWaits(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	g := newGate(s, "store.barcode")
	first := start(t.Context(), s.URL, storetest.Bundle(t, anItem), s.Options)
	g.await(t, first)

	wait := func(ctx context.Context) <-chan outcome {
		options, waiting := s.Options, make(chan bool, 10)
		options.Progress = func(p dimp.Progress) { waiting <- p.Waiting }
		ended := start(ctx, s.URL, storetest.Bundle(t, items(delta, `<Item ChangeType="UPD" ID="1" ItemCost="5"/>`)), options)
		select {
		case o := <-ended:
			t.Fatalf("the second import ended: %v", o.err)
		case waits := <-waiting:
			if !waits {
				t.Fatal("the second import did not wait")
			}
		}
		return ended
	}
	ctx, cancel := context.WithCancel(t.Context())
	impatient := wait(ctx)
	cancel()
	if o := <-impatient; !errors.Is(o.err, context.Canceled) {
		t.Errorf("a cancelled wait returned %v", o.err)
	}
	second := wait(t.Context())
	s.Expect("select status from dimp.import", "running")
	g.open()
	expectFiles(t, (<-first).result, "Item.xml"+done)
	expectFiles(t, (<-second).result, "Item.xml"+done)
	s.Expect(costs, "1|5.00")
}
