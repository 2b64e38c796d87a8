package dao_test

import (
	"errors"
	"testing"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// dimp no longer calls these, so no other test would notice if they broke.
func TestReleasedNamesStillWork(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "5"))
	file := s.Feed("ItemImport", "FullIncremental", storetest.Items(2, 3, "6"))

	newer, err := dao.NewerImport(ctx, s.Conn, 1, "Item")
	if err != nil || newer.ID != 2 {
		t.Errorf("newer than import 1: %v, %v", newer, err)
	}
	if _, err := dao.NewerImport(ctx, s.Conn, 2, "Item"); !errors.Is(err, dao.ErrNoImport) {
		t.Errorf("newer than the last import: %v", err)
	}

	work := dao.WorkOf(file)
	priced, err := work.PricedItems(ctx, s.Conn)
	if err != nil || priced != 2 {
		t.Errorf("%d items had a price: %v", priced, err)
	}
	changes, err := work.Changes(ctx, s.Conn, true)
	want := dao.Changes{Type: "Item", Before: 2, Added: 1, Changed: 1}
	if err != nil || len(changes) != 1 || changes[0] != want {
		t.Errorf("the changes are %v: %v", changes, err)
	}
	orphans, err := work.NewOrphans(ctx, s.Conn, nil, 1)
	if err != nil || len(orphans) != 0 {
		t.Errorf("the orphans are %v: %v", orphans, err)
	}

	if _, err := dao.QueuedAhead(ctx, s.Conn, 2, "Item"); !errors.Is(err, dao.ErrNoImport) {
		t.Errorf("ahead of import 2, with nothing held: %v", err)
	}
	s.Exec("update dimp.import_file set status = 'held' where import_id = 1")
	ahead, err := dao.QueuedAhead(ctx, s.Conn, 2, "Item")
	if err != nil || ahead.ID != 1 {
		t.Errorf("ahead of import 2: %v, %v", ahead, err)
	}
}
