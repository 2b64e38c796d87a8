package dao_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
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

// expectSameJSON checks that a released type holds all that the internal one does.
func expectSameJSON(t *testing.T, what string, released, internal answer) {
	t.Helper()
	asJSON := func(a answer) answer {
		must(t, a.err)
		text, err := json.Marshal(a.value)
		return answerOf(string(text), err)
	}
	expectSame(t, what, asJSON(released), asJSON(internal))
}

func TestReleasedTypesLoseNothingInConversion(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	db := s.Conn
	s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "5"))
	s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "6"))
	item, now := s.Query("select min(item_id) from store.item"), time.Now()
	items := []string{item}
	const store = "04241"

	expectSameJSON(t, "PriceOf", answerOf(dao.PriceOf(ctx, db, store, item, now, nil)), answerOf(price.Of(ctx, db, store, item, now, nil)))
	expectSameJSON(t, "History", answerOf(dao.History(ctx, db, item, time.UTC)), answerOf(price.History(ctx, db, item, time.UTC)))
	expectSameJSON(t, "Timeline", answerOf(dao.Timeline(ctx, db, store, item)), answerOf(price.Timeline(ctx, db, store, item)))
	expectSameJSON(t, "Check", answerOf(dao.Check(ctx, db, false, 1)), answerOf(check.All(ctx, db, false, 1)))
	expectSameJSON(t, "PricedLabels", answerOf(dao.PricedLabels(ctx, db, items, "")), answerOf(search.PricedLabels(ctx, db, items, "")))

	rule := dao.OverlayRule{Subject: dao.ItemRule, Key: "0" + item, Value: "7"}
	var strays []dao.Stray
	_, err := dao.ReplaceOverlay(ctx, db, []dao.OverlayRule{rule}, func(stray dao.Stray) error {
		strays = append(strays, stray)
		return nil
	})
	expectSame(t, "the strays", answerOf(strays, err), answerOf([]dao.Stray{{OverlayRule: rule, Like: item}}, nil))
	expectSame(t, "the rules", answerOf(dao.OverlayRules(ctx, db)), answerOf([]dao.OverlayRule{rule}, nil))

	records := 0
	err = dao.ReadSnapshot(ctx, db, 1<<20, func(export *dao.Export) error {
		files, err := export.Files(ctx, dto.ItemType)
		must(t, err)
		expectSame(t, "the export's method", answerOf(files[0].Header.Method, nil), answerOf(dto.KillAndFill, nil))
		return files[0].Records(ctx, func(dto.Record) error {
			records++
			return nil
		})
	})
	expectSame(t, "the exported records", answerOf(records, err), answerOf(2, nil))
}
