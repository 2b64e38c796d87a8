package rtlog

import (
	"os"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestKeptBackSalesAreAProblemUntilTheyGoOut(t *testing.T) {
	l, s := newLink(t)
	beads := func(number int) string { return strings.Replace(simple(number), "Cash", "Beads", 1) }
	ingest(t, l, poslog(beads(1), beads(2)))
	has(t, linktest.OpenProblems(s), "lacks 2 transactions")
	linktest.ExpectReviewToFind(t, s, l, "rtlog_kept_back")

	ingest(t, l, poslog(simple(1)))
	has(t, linktest.OpenProblems(s), "lacks 1 transaction ", "transaction 2")
	must(t, l.Codes.Set("tender.Beads=VOUCH:4000"))
	must(t, l.SetUp(l.Env))
	_, err := l.Export(t.Context())
	must(t, err)
	linktest.ExpectProblems(s)
}

func TestARejectIsAProblemUntilThatSaleComes(t *testing.T) {
	l, s := newLink(t)
	ingest(t, l, poslog(simple(1)))
	dearer := func(number int) string { return numbered(number, retail("8", sold("1", "8", "8"), cash("8"))) }
	for _, c := range []struct{ name, bad, other, mended string }{
		{"an amount", poslog(numbered(2, retail("7", sold("1", "7", "7"), cash("x")))), poslog(simple(12)), poslog(simple(2))},
		{"a date", poslog(strings.Replace(simple(3), "2026-03-02<", "02.03.2026<", 1)), poslog(simple(13)), poslog(simple(3))},
		{"a number that is taken", poslog(dearer(1)), poslog(simple(1), simple(14)), poslog(dearer(4))},
		{"a break", poslog(simple(5), "<Transaction>"), poslog(simple(15)), poslog(simple(5), simple(6))},
	} {
		t.Log(c.name)
		ingest(t, l, c.bad)
		ingest(t, l, c.bad)
		ingest(t, l, c.other) // under the same file name
		has(t, linktest.OpenProblems(s), "till.xml has 1 error,")
		must(t, l.Ingest(t.Context(), "again.xml", strings.NewReader(c.mended), &Ingested{}))
		linktest.ExpectProblems(s)
	}

	ingest(t, l, poslog(dearer(1), numbered(2, retail("7", sold("1", "7", "7"), cash("x")))))
	linktest.ExpectProblems(s) // both are stored by now
}

func TestFilesInFailed(t *testing.T) {
	l, s := newLink(t)
	l.Inbox = t.TempDir()
	take := func(files storetest.Files) {
		t.Helper()
		storetest.WriteFolder(l.Inbox, files)
		_, err := l.ingestInbox(t.Context())
		must(t, err)
	}
	take(storetest.Files{"a.xml": poslog(numbered(1, retail("7", sold("1", "7", "7"), cash("x"))))})
	linktest.ExpectProblems(s, "rtlog_rejected")
	take(storetest.Files{"b.xml": poslog(simple(1))})
	linktest.ExpectProblems(s)

	// An earlier release kept no record of what its failed files lacked.
	s.Exec("delete from rtlog.failed_file")
	linktest.ExpectReviewToFind(t, s, l, "rtlog_rejected")
	must(t, os.Remove(glob(l.Inbox, "failed/*")[0]))
	take(nil)
	linktest.ExpectProblems(s)
}
