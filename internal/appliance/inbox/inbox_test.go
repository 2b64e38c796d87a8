package inbox

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

func TestMain(m *testing.M) { storetest.Main(m) }

type store struct {
	*storetest.Store
	in *Inbox
	t  testing.TB
	// The time of the last file dropped.
	clock time.Time
}

func newStore(t testing.TB) *store {
	s := &store{Store: storetest.New(t), t: t, clock: time.Now().Add(-48 * time.Hour)}
	s.Options.Approve, s.Options.DataDir = false, t.TempDir()
	s.in = s.inboxOver(s.URL)
	return s
}

func (s *store) inboxOver(url string) *Inbox {
	log, pool, data := slog.New(slog.DiscardHandler), storetest.Pool(s.t, url), s.Options.DataDir
	in, err := New(Config{
		Dir: filepath.Join(data, "inbox"), Archive: filepath.Join(data, "archive"), Settle: time.Hour, Stall: 24 * time.Hour,
		URL: url, Pool: pool, Options: s.Options, Log: log, Bell: &alarm.Bell{Pool: pool, Log: log},
	})
	s.must(err)
	return in
}

func (s *store) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// drop puts a settled file in a folder, later than the one before.
func (s *store) drop(dir, name string, content []byte) {
	s.clock = s.clock.Add(time.Second)
	path := filepath.Join(dir, name)
	s.must(errors.Join(os.WriteFile(path, content, 0o644), os.Chtimes(path, s.clock, s.clock)))
}

// reconfigure replaces the inbox with one that has other settings.
func (s *store) reconfigure(change func(*Config)) {
	s.t.Helper()
	config := s.in.Config
	change(&config)
	in, err := New(config)
	s.must(err)
	s.in = in
}

func (s *store) send(name string, parts ...storetest.Files) { s.drop(s.in.Dir, name, bundle(parts...)) }

func (s *store) run() string {
	s.t.Helper()
	summary, err := s.in.Run(s.t.Context())
	s.must(err)
	s.must(s.in.Bell.RaiseForProblems(s.t.Context()))
	return summary
}

func (s *store) expectNames(dir, want string) {
	s.t.Helper()
	if got := storetest.Names(dir); got != want {
		s.t.Errorf("%s has %q, want %q", filepath.Base(dir), got, want)
	}
}

func bundle(parts ...storetest.Files) []byte {
	all := storetest.Files{}
	for _, part := range parts {
		for name, content := range part {
			all[name] = content
		}
	}
	return storetest.Zip(all)
}

const fill, delta = "KillAndFill", "DeltaIncremental"

func items(method, records string) storetest.Files {
	return storetest.Files{"Item.xml": storetest.XML("ItemImport", method, records)}
}

func priceChange(id int, price string) storetest.Files {
	return storetest.Files{"Pricing.xml": storetest.XML("PricingImport", delta,
		fmt.Sprintf(`<PriceChange ID="%d" StartDate="2020-01-01"><Item ID="2"><Price>%s</Price></Item></PriceChange>`, id, price))}
}

func created(day string, files storetest.Files) storetest.Files {
	for name, content := range files {
		files[name] = strings.Replace(content, " FillType", ` CreationDate="`+day+`T01:00:00Z" FillType`, 1)
	}
	return files
}

const (
	imports = "select bundle, status from dimp.import order by id"
	open    = "select kind, import_id from dimp.problem where closed_at is null order by id"
	prices  = "select store.price('CORP', '1'), store.price('CORP', '2')"
)

func TestWhatIsTaken(t *testing.T) {
	t.Parallel()
	s, whole := newStore(t), bundle(items(delta, storetest.Items(1, 1, "1")))
	for _, name := range []string{"a.ZIP", "b.jar.part", ".c.zip", "Folder.lock", "notes.txt"} {
		s.drop(s.in.Dir, name, whole)
	}
	s.drop(s.in.Dir, "cut.zip", whole[:len(whole)-30])
	s.send("broken.zip", items(delta, "<Item"))
	s.must(os.WriteFile(filepath.Join(s.in.Dir, "fresh.zip"), whole, 0o600))
	if got := s.run(); got != "bundles: 1 failed, 1 processed" {
		t.Error(got)
	}
	s.run()
	s.expectNames(s.in.Dir, ".c.zip Folder.lock b.jar.part cut.zip fresh.zip notes.txt")
	s.expectNames(s.in.Archive, "a.ZIP broken.zip")
	s.Expect("select kind, split_part(message, ',', 1) from dimp.alarm where kind = 'stalled' order by 2",
		"stalled|cut.zip in the inbox is incomplete", "stalled|notes.txt in the inbox is not a zip or jar")

	// A run waits for a bundle to settle, even one from a sender whose clock is ahead.
	tomorrow := time.Now().Add(24 * time.Hour)
	s.must(os.Chtimes(filepath.Join(s.in.Dir, "fresh.zip"), tomorrow, tomorrow))
	s.reconfigure(func(c *Config) { c.Settle = 200 * time.Millisecond })
	s.run()
	s.Expect(imports, "a.ZIP|processed", "broken.zip|failed", "fresh.zip|processed")
}

func TestTrigger(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.reconfigure(func(c *Config) { c.Trigger = "trg" })
	for _, name := range []string{"a.zip", "b.zip", "c.zip"} {
		s.must(os.WriteFile(filepath.Join(s.in.Dir, name), bundle(items(delta, storetest.Items(1, 1, "1"))), 0o600))
	}
	s.drop(s.in.Dir, "a.trg", nil)
	s.drop(s.in.Dir, "c.zip.TRG", nil)
	s.run()
	s.expectNames(s.in.Dir, "b.zip")
	s.expectNames(s.in.Archive, "a.zip c.zip")
}

func TestOrderAndGaps(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.in.Options.WarnOfBatchGaps = true
	one := func() storetest.Files { return items(delta, storetest.Items(1, 1, "1")) }
	s.send("z-undated.zip", one())
	s.send("a-undated.zip", one())
	s.send("MOM-7-10.zip", created("2020-06-02", one()))
	s.send("MOM-7-9.zip", created("2020-06-02", one()))
	s.send("ABC-7-9.zip", created("2020-06-02", one()))
	s.send("MOM-7-6.zip", created("2020-06-01", one()))
	s.run()
	s.Expect("select bundle from dimp.import order by id",
		"MOM-7-6.zip", "ABC-7-9.zip", "MOM-7-9.zip", "MOM-7-10.zip", "z-undated.zip", "a-undated.zip")
	s.Expect("select import_id, left(message, 41) from dimp.import_message where message like 'this is batch%'",
		"2|this is batch 9, and the one before was 6")
	s.Expect(open, "batch_gap|2")
}

func TestAnOlderFileIsHeld(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.send("absurd.zip", created("2099-01-01", items(delta, storetest.Items(1, 1, "1"))))
	s.run()
	s.send("old.zip", created("2026-06-01", items(delta, storetest.Items(1, 1, "2"))),
		created("2026-06-01", storetest.Files{"Tax.xml": storetest.XML("TaxImport", fill, "")}))
	s.run()
	s.Expect("select name, status from dimp.import_file where import_id = 2 order by id", "Tax.xml|held", "Item.xml|held")
	_, err := dimp.Approve(t.Context(), s.URL, 2, s.Options)
	if _, refused := errors.AsType[dimp.Refusal](err); !refused {
		t.Errorf("older data was approved with no force: %v", err)
	}
	s.Expect(prices, "1.00|")
	s.Options.Force = true
	_, err = dimp.Approve(t.Context(), s.URL, 2, s.Options)
	s.must(err)
	s.send("next.zip", created("2026-06-02", items(delta, storetest.Items(1, 1, "3"))))
	s.run()
	s.Expect(prices, "3.00|")
}

func TestTheRestOfAnOlderBundleCanBeApproved(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.send("new.zip", created("2026-06-02", items(fill, storetest.Items(1, 3, "6"))))
	s.run()
	s.send("old.zip", created("2026-06-01", items(fill, storetest.Items(1, 2, "5"))), created("2026-06-01", priceChange(1, "3")))
	s.run()
	s.Expect(prices, "6.00|6.00")
	s.Options.Without = []string{"Item.xml"}
	_, err := dimp.Approve(t.Context(), s.URL, 2, s.Options)
	s.must(err)
	s.Expect(prices+", store.price('CORP', '3')", "6.00|3.00|6.00")
	s.expectNames(filepath.Join(s.Options.DataDir, "held"), "")
}

// behindAHold has a held bundle of items and prices, and a later one that waits.
func behindAHold(t *testing.T, later ...storetest.Files) *store {
	s := newStore(t)
	s.send("1.zip", items(fill, storetest.Items(1, 40, "10")))
	s.send("2.zip", items(fill, storetest.Items(1, 2, "11")), priceChange(1, "21"))
	s.send("3.zip", append(later, items(delta, storetest.Items(1, 1, "12")))...)
	s.run()
	s.Expect(imports, "1.zip|processed", "2.zip|held", "3.zip|blocked")
	s.Expect(open, "held|2", "waiting|3")
	s.expectNames(s.in.Dir, "")
	return s
}

func TestFilesWaitBehindAHold(t *testing.T) {
	t.Parallel()
	held := func(s *store) string { return filepath.Join(s.Options.DataDir, "held") }
	t.Run("approved", func(t *testing.T) {
		s := behindAHold(t)
		if got := s.run(); got != "nothing to import" {
			t.Error(got)
		}
		_, err := dimp.Approve(t.Context(), s.URL, 2, s.Options)
		s.must(err)
		s.send("4.zip", items(delta, storetest.Items(1, 1, "13")))
		s.run()
		s.Expect(imports, "1.zip|processed", "2.zip|processed", "3.zip|processed", "4.zip|processed")
		s.Expect(prices, "13.00|21.00")
		s.Expect(open)
		s.expectNames(held(s), "")
	})
	t.Run("discarded", func(t *testing.T) {
		s := behindAHold(t, priceChange(2, "22"))
		s.Expect(prices, "10.00|10.00") // its prices wait with its items
		_, err := dimp.Discard(t.Context(), s.URL, 2, s.Options)
		s.must(err)
		s.run()
		s.Expect(prices, "12.00|22.00")
		s.Expect(open, "discarded|2")
		s.expectNames(held(s), "")
	})
	t.Run("superseded, which frees the prices that it blocked", func(t *testing.T) {
		s := behindAHold(t)
		s.send("4.zip", items(fill, storetest.Items(1, 40, "14")), priceChange(2, "22"))
		s.run()
		s.Expect(imports, "1.zip|processed", "2.zip|discarded", "3.zip|discarded", "4.zip|processed")
		s.Expect("select event_id from store.price_event order by source_file", "1", "2")
		s.Expect(open)
		s.Expect(prices, "14.00|22.00")
		s.expectNames(held(s), "")
	})
	t.Run("a waiting bundle meets the guards when its turn comes", func(t *testing.T) {
		s := behindAHold(t)
		s.send("4.zip", items(delta, storetest.Items(1, 40, "1000")))
		s.run()
		_, err := dimp.Discard(t.Context(), s.URL, 2, s.Options)
		s.must(err)
		s.run()
		s.Expect(imports, "1.zip|processed", "2.zip|discarded", "3.zip|processed", "4.zip|held")
		s.Expect(prices, "12.00|10.00")
	})
	t.Run("superseded, but newer prices have come", func(t *testing.T) {
		s := behindAHold(t)
		s.Import(storetest.Write(t, "by-hand.zip", bundle(priceChange(2, "22"))))
		s.send("4.zip", items(fill, storetest.Items(1, 40, "14")))
		s.run()
		s.Expect(imports, "1.zip|processed", "2.zip|failed", "3.zip|discarded", "by-hand.zip|processed", "4.zip|processed")
		s.Expect(prices, "14.00|22.00")
		s.Options.Force = true
		_, err := dimp.Reprocess(t.Context(), s.URL, 2, s.Options)
		s.must(err)
		s.Expect(prices, "14.00|21.00")
		s.Expect(open)
	})
}

func TestABundleThatComesAgain(t *testing.T) {
	t.Parallel()
	s, same := newStore(t), items(delta, storetest.Items(1, 1, "1"))
	s.send("a.zip", same)
	s.run()
	s.send("a.zip", same)
	s.run()
	s.Undo(1)
	s.send("a.zip", same)
	s.run()
	s.Expect("select count(*) from store.item", "0")
	s.Expect(open, "undone|1", "repeat|1")
	s.Expect("select split_part(message, ';', 1) from dimp.alarm where kind = 'repeat'",
		"a.zip has arrived again: this bundle is import 1, which is undone, so it was not applied again")
	s.send("a.zip", items(delta, storetest.Items(1, 1, "2")))
	s.run()
	s.expectNames(s.in.Archive, "1.1_a.zip 1.2_a.zip 3.1_a.zip a.zip")
	s.Expect(open)

	old := time.Now().Add(-2 * time.Hour)
	s.must(os.Chtimes(filepath.Join(s.in.Archive, "a.zip"), old, old))
	s.drop(s.in.Archive, "notes.txt", nil)
	s.in.Retention = time.Hour
	s.run()
	s.expectNames(s.in.Archive, "1.1_a.zip 1.2_a.zip 3.1_a.zip notes.txt")
}

func TestReprocess(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.Exec("alter table store.item add constraint too_strict check (item_id <> '2')")
	s.in.Options.StoreID = "8"
	s.send("MOM-8-1.zip", items(fill, storetest.Items(1, 2, "1")), priceChange(1, "5"))
	s.send("MOM-7-1.zip", storetest.Files{"Tax.xml": storetest.XML("TaxImport", fill, "")})
	s.run()
	s.Expect(imports, "MOM-8-1.zip|failed", "MOM-7-1.zip|failed")
	s.Exec("alter table store.item drop constraint too_strict")
	for id := range int32(2) {
		_, err := dimp.Reprocess(t.Context(), s.URL, id+1, s.Options)
		s.must(err)
	}
	s.Expect(imports, "MOM-8-1.zip|processed", "MOM-7-1.zip|processed")
	s.Expect("select store.price('8', '2')", "5.00")
	s.Expect(open)
	if _, err := dimp.Reprocess(t.Context(), s.URL, 1, s.Options); err == nil {
		t.Error("a processed import ran again")
	}
}

func TestPull(t *testing.T) {
	t.Parallel()
	type startServer func(testing.TB) (string, transfer.Options, string)
	for name, server := range map[string]startServer{"sftp": transfertest.SFTP, "ftps": transfertest.FTPS} {
		t.Run(name, func(t *testing.T) {
			s, whole := newStore(t), bundle(items(delta, storetest.Items(1, 1, "1")))
			var dir string
			s.in.Remote, s.in.Transfer, dir = server(t)
			s.drop(dir, "b.zip", whole)
			s.drop(dir, "a.zip", bundle(items(delta, storetest.Items(1, 1, "2"))))
			s.drop(dir, "cut.zip", whole[:50])
			s.must(os.Chtimes(filepath.Join(dir, "cut.zip"), time.Time{}, time.Now().Add(-72*time.Hour)))
			s.in.remoteWatcher.Settle = time.Second
			s.run()
			s.Expect(imports) // whatever their times say, they have not been seen to be still
			time.Sleep(time.Second)
			s.must(os.WriteFile(filepath.Join(dir, "fresh.zip"), whole, 0o644))
			s.run()
			s.Expect(imports, "b.zip|processed", "a.zip|processed")
			s.Expect("select kind from dimp.alarm", "stalled")
			s.expectNames(dir, "cut.zip fresh.zip")
			s.expectNames(s.in.Dir, "")

			s.in.Remote += "/missing"
			s.send("local.zip", items(delta, storetest.Items(1, 1, "3")))
			if _, err := s.in.Run(t.Context()); err == nil {
				t.Error("a missing remote folder is no error")
			}
			s.Expect(prices, "3.00|")
		})
	}
}
