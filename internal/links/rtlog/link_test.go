package rtlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has, glob, contentOf = linktest.Must, linktest.Has, linktest.Glob, linktest.Read

func newLink(t testing.TB) (*Link, *storetest.Store) {
	s := storetest.New(t)
	return linktest.SetUp(t, s.URL, &Link{Config: Config{Enabled: true}}), s
}

func ingest(t *testing.T, l *Link, document string) (n Ingested) {
	t.Helper()
	must(t, l.Ingest(t.Context(), "till.xml", strings.NewReader(document), &n))
	return n
}

func simple(number int) string { return numbered(number, retail("7", sold("1", "7", "7"), cash("7"))) }

// sound checks files, and gives the number, type and first reference of each transaction.
func sound(t *testing.T, paths ...string) (heads []string) {
	t.Helper()
	for _, path := range paths {
		text := contentOf(t, path)
		if r, err := Check(strings.NewReader(text), false); err != nil || r.ErrorCount+r.Short > 0 {
			t.Fatalf("%s: %v, %v", path, r, err)
		}
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "THEAD") {
				number, kind, reference := strings.TrimLeft(line[34:44], "0"), strings.TrimSpace(line[64:70]), line[183:213]
				heads = append(heads, strings.TrimSpace(number+" "+kind+" "+reference))
			}
		}
	}
	return heads
}

func exampleFile(t *testing.T) (string, *storetest.Store) {
	l, s := newLink(t)
	ingest(t, l, contentOf(t, "../../../examples/rtlog/till.xml"))
	e, err := l.Export(t.Context())
	must(t, err)
	sound(t, e.Files...)
	return contentOf(t, e.Files[0]), s
}

func TestTheExampleHasEveryRecordAndNoCard(t *testing.T) {
	text, s := exampleFile(t)
	for typ := range narrowLayout {
		has(t, "\n"+text, "\n"+typ)
	}
	has(t, text, "2026030204241     ", "TTEND0000000012CASH  001000N00000000000000026100", "FTAIL00000000230000000021\n")
	if all := text + s.Query("select t::text from rtlog.transaction t"); strings.Contains(all, "411111") {
		t.Error("a card's number is kept")
	}
}

func TestCheckNamesTheLine(t *testing.T) {
	good, _ := exampleFile(t)
	const tail = "TTAIL0000000013"
	for want, text := range map[string]string{
		"[]": "\ufeff" + strings.ReplaceAll(good, "\n", "\r\n") + "\r\n",
		"2 register 1, transaction 101: it does not balance": strings.Replace(good, "26100", "26200", 1),
		"3 the width of TCUST is 951":                        strings.Replace(good, "C100", "C100 ", 1),
		"13 TTAIL counts 11 lines, and there are 10":         strings.Replace(good, tail+"0000000010", tail+"0000000011", 1),
		"4 it is numbered":                                   strings.Replace(good, "CATT 0000000004", "CATT 0000000005", 1),
		"22 the file ends without FTAIL":                     good[:len(good)-26],
		"may have lost or gained a byte":                     strings.Replace(good, "3101 ", "3101", 1),
		"lines end with LF":                                  strings.Repeat("x", 1<<17),
	} {
		r, err := Check(strings.NewReader(text), false)
		must(t, err)
		has(t, fmt.Sprint(r.Errors), want)
	}
}

func TestATransactionIsStoredOnce(t *testing.T) {
	l, s := newLink(t)
	ingest(t, l, poslog(simple(1)))
	differing := strings.ReplaceAll(simple(1), "7", "8")
	badDate := strings.Replace(simple(3), "2026-03-02<", "02.03.2026<", 1)
	n := ingest(t, l, poslog(simple(1), simple(2), simple(2), differing, badDate, simple(4), "<Transaction>"))
	has(t, fmt.Sprint(n), "{6 2 2 2 0 1 ", "till.xml 5 store 04241, day 2026-03-02, register 1, transaction 1 is stored already",
		"till.xml 6 ", `BusinessDayDate is "02.03.2026"`)
	s.Expect("select number from rtlog.transaction order by 1", "1", "2", "4")
}

func TestADay(t *testing.T) {
	l, s := newLink(t)
	l.MaxTransactions = 2
	ingest(t, l, poslog(simple(1), strings.Replace(simple(2), "Cash", "Beads", 1), simple(3), simple(4)))
	closeDay := func(want string) Exported {
		t.Helper()
		e, err := l.CloseDay(t.Context(), "", time.Time{}, false)
		if got := strings.Join(sound(t, e.Files...), ", "); err != nil || got != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
		return e
	}
	has(t, fmt.Sprint(closeDay("1 SALE, 3 SALE, 4 SALE").Errors), "transaction 2: the tender type Beads has no code", "stays open")
	must(t, l.Codes.Set("tender.Beads=VOUCH:4000"))
	must(t, l.SetUp(l.Env))
	closeDay("2 SALE, 4 DCLOSE 4")
	closeDay("")
	ingest(t, l, poslog(simple(5)))
	closeDay("5 REOPEN, 5 SALE, 6 DCLOSE 6")
	s.Expect("select closed_at is null from dimp.problem where kind = 'rtlog_reopened'", "f")
}

func TestEncryption(t *testing.T) {
	l, _ := newLink(t)
	key, err := age.GenerateX25519Identity()
	must(t, err)
	l.Recipient = key.Recipient().String()
	ingest(t, l, poslog(simple(1)))
	e, err := l.Export(t.Context())
	must(t, err)
	opened, err := age.Decrypt(strings.NewReader(contentOf(t, e.Files[0])), key)
	must(t, err)
	r, err := Check(opened, false)
	must(t, err)
	has(t, fmt.Sprint(filepath.Ext(e.Files[0]), r.Tendered, r.Errors), ".age7 []")
}

func TestTheWatchedFolder(t *testing.T) {
	l, s := newLink(t)
	l.Inbox = t.TempDir()
	storetest.WriteFolder(l.Inbox, storetest.Files{
		"a.XML": poslog(simple(1)), "b.xml": poslog(simple(2), "<Transaction/>"), "c.xml": poslog(simple(3))[:150], "d.tmp": "",
	})
	_, err := l.ingestInbox(t.Context())
	must(t, err)
	s.Expect("select number from rtlog.transaction order by 1", "1", "2")
	has(t, linktest.OpenProblems(s), "b.xml has 1 error,")
	if left := glob(l.Inbox, "*.*"); len(left) != 2 || len(glob(l.Inbox, "failed/*b.xml")) != 1 {
		t.Errorf("%v are left", left)
	}
}

func TestAFileThatIsNotConsumed(t *testing.T) {
	l, s := newLink(t)
	l.Destination, l.ConsumeWithin = filepath.Join(t.TempDir(), "audit"), time.Hour
	ingest(t, l, poslog(simple(1)))
	_, err := l.Export(t.Context())
	must(t, err)
	if _, err := l.Deliver(t.Context()); err == nil {
		t.Fatal("it was delivered to a folder that is missing")
	}
	must(t, os.Mkdir(l.Destination, 0o700))
	for _, alarms := range []string{"0", "1"} {
		for range 2 {
			_, err = l.Deliver(t.Context())
			must(t, err)
		}
		s.Expect("select count(*) from dimp.problem where kind = 'rtlog_not_consumed'", alarms)
		s.Exec("update rtlog.delivery set since = since - interval '2h'")
	}
	linktest.ExpectReviewToFind(t, s, l, "rtlog_not_consumed")
	must(t, os.Remove(glob(l.Destination, "*")[0]))
	_, err = l.Deliver(t.Context())
	must(t, err)
	linktest.ExpectProblems(s)
}

// Each act on a file is followed by a commit, so the steps of the commits cover them too.
func TestACrashAtEachStep(t *testing.T) {
	servers := map[string]func(testing.TB) (string, transfer.Options, string){"sftp": transfertest.SFTP, "ftp": transfertest.FTP}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, s := newLink(t)
			var audit string
			l.Destination, l.Transfer, audit = start(t)
			for last, crashed := 1, true; crashed; last++ {
				var taken []string
				night := func(l *Link) error {
					err := l.Ingest(t.Context(), "till.xml", strings.NewReader(poslog(simple(1), simple(2))), new(Ingested))
					if err == nil {
						_, err = l.CloseDay(t.Context(), "", time.Time{}, false)
					}
					for i := 0; i < 2 && err == nil; i++ {
						_, err = l.Deliver(t.Context())
						for _, path := range glob(audit, "RTLOG*") { // as Sales Audit would
							taken = append(taken, sound(t, path)...)
							must(t, os.Remove(path))
						}
					}
					return err
				}
				mortal := *l
				mortal.Pool = storetest.Pool(t, s.Wire(last).URL)
				crashed = night(&mortal) != nil
				mortal.Pool.Close()
				must(t, night(l))
				left := append(glob(audit, "*"), glob(l.Dir, "*.*")...)
				if !slices.Equal(taken, []string{"1 SALE", "2 SALE", "2 DCLOSE 2"}) || len(left) > 0 || !crashed && last < 20 {
					t.Fatalf("step %d: Sales Audit has %q, and %v are left", last, taken, left)
				}
				s.Exec("delete from rtlog.transaction; delete from rtlog.original; delete from rtlog.file")
			}
		})
	}
}
