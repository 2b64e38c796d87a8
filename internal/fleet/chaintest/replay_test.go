package chaintest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/testkit/fleettest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAStoreWithNoFleetReplaysItsArchive(t *testing.T) {
	t.Parallel()
	s := newStore(t, "A")
	ctx, options := t.Context(), s.settings.Import
	server, err := serve.New(ctx, s.settings, s.URL, fleettest.Quiet)
	must(t, err)
	defer server.Close()
	arrive := func(name, method, records string) {
		t.Helper()
		must(t, os.Rename(itemBundle(t, name, method, records), filepath.Join(server.Inbox.Dir, name)))
		_, err := server.Inbox.Run(ctx)
		must(t, err)
	}
	done := func(_ *dimp.Result, err error) {
		t.Helper()
		must(t, err)
	}
	arrive("night.zip", fill, storetest.Items(1, 30, "10"))
	arrive("wrong.zip", delta, storetest.Items(1, 1, "11"))
	arrive("empty.zip", fill, "")
	restore := s.backUp()

	done(dimp.Discard(ctx, s.URL, 3, options))
	s.Undo(2)
	arrive("small.zip", fill, storetest.Items(1, 10, "12"))
	done(dimp.Approve(ctx, s.URL, 5, options))
	arrive("day.zip", delta, storetest.Items(2, 3, "13"))
	arrive("day.zip", delta, storetest.Items(3, 4, "14"))
	arrive("typo.zip", delta, storetest.Items(5, 5, "15"))
	s.Undo(8)
	oneItem := options
	oneItem.UndoItem = "4"
	done(dimp.Undo(ctx, s.URL, 7, oneItem))
	arrive("tiny.zip", fill, "")
	want := s.Data()

	restore()
	restore()
	s.switchOn()
	s.Await("select count(*) from dimp.replay_step where not done", "0")
	storetest.Same(t, "after the replay", want, s.Data())
	s.Expect("select bundle, status from dimp.import where undoes is null order by id",
		"night.zip|processed", "wrong.zip|undone", "empty.zip|discarded", "typo.zip|discarded",
		"small.zip|processed", "day.zip|processed", "day.zip|partial", "tiny.zip|held")
	s.Expect("select count(*) from dimp.problem where kind = 'restored' and closed_at is null", "0")
}
