package inbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// night has every kind of step: a fill, batches with and without rejects, a held
// file, and one that waits behind it.
func night(t *testing.T) *store {
	s := newStore(t)
	s.Options.BatchSize = 15
	s.in = s.inboxOver(s.URL)
	s.send("1.zip", items(fill, storetest.Items(1, 30, "10")),
		storetest.Files{"Item_delta.xml": storetest.XML("ItemImport", delta,
			storetest.Items(1, 20, "11")+`<Item ID="bad" ItemCost="x"/>`+storetest.Items(11, 30, "12"))})
	s.send("2.zip", items(delta, storetest.Items(1, 30, "100")))
	s.send("3.zip", items(delta, storetest.Items(1, 1, "13")))
	return s
}

// outcome is all that a night leaves.
func (s *store) outcome() storetest.Snapshot {
	all, data := s.Rows(), s.Options.DataDir
	all["log"] = s.Query(`select i.id, bundle, i.status, archive <> '', rejects <> '',
		name, f.status, applied, skipped, rejected, rolled_back, error_count
		from dimp.import i left join dimp.import_file f on import_id = i.id order by i.id, f.id`)
	all["messages"] = s.Query("select import_id, line, message, count from dimp.import_message order by 1, 2, 3")
	all["journal"] = s.Query("select item_id, opening_price, changed_file from dimp.journal_store_item order by 1, 2, 3")
	for _, dir := range []string{"inbox", "archive", "held", "rejects"} {
		all[dir] = storetest.Names(filepath.Join(data, dir))
	}
	all["rejected"] = storetest.Unzip(s.t, filepath.Join(data, "rejects", "rejects_1.zip"))["Item_delta.xml"]
	return all
}

func TestACrashAtAnyStep(t *testing.T) {
	t.Parallel()
	calm := night(t)
	wire := calm.Wire(0)
	if summary, err := calm.inboxOver(wire.URL).Run(t.Context()); err != nil || summary != "bundles: 1 blocked, 1 held, 1 partial" {
		t.Fatal(summary, err)
	}
	want := calm.outcome()
	if strings.Count(want["rejected"], "<Item ") != 16 || wire.Steps() < 20 {
		t.Fatalf("%d steps left these rejects:\n%s", wire.Steps(), want["rejected"])
	}

	restart := func(t *testing.T, s *store) {
		// The server has ended the old connections' work before a restart is over.
		s.Await(`select count(*) from pg_stat_activity
			where datname = current_database() and client_port = -1 and state <> 'idle' and pid <> pg_backend_pid()`, "0")
		s.run()
		storetest.Same(t, "after the restart", want, s.outcome())
	}
	for step := 1; step <= wire.Steps(); step++ {
		t.Run(fmt.Sprint("commit step ", step), func(t *testing.T) {
			t.Parallel()
			s := night(t)
			if _, err := s.inboxOver(s.Wire(step).URL).Run(t.Context()); err == nil {
				t.Error("the run went on without its database")
			}
			restart(t, s)
		})
	}
	for _, dir := range []string{"rejects", "held", "archive"} {
		t.Run(dir+" cannot be written", func(t *testing.T) {
			t.Parallel()
			s := night(t)
			path := filepath.Join(s.Options.DataDir, dir)
			s.must(os.RemoveAll(path))
			s.must(os.Symlink("nowhere", path))
			if _, err := s.in.Run(t.Context()); err == nil {
				t.Error("the run went on")
			}
			s.must(os.Remove(path))
			s.in = s.inboxOver(s.URL)
			restart(t, s)
		})
	}
}
