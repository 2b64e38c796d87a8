package dao_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// answer is what a function of the log has returned.
type answer struct {
	value any
	err   error
}

func answerOf(value any, err error) answer { return answer{value, err} }

func expectSame(t *testing.T, what string, got, want answer) {
	t.Helper()
	if got.err != nil || want.err != nil || !reflect.DeepEqual(got.value, want.value) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

var (
	logStart    = time.Date(2026, 6, 1, 2, 0, 0, 0, time.UTC).Local()
	fileCreated = logStart.Add(-time.Hour)
)

// saveHeldImport logs, by the deprecated functions, an import with an applied Item
// file and a held Tax file. It sets every field that the log keeps.
func saveHeldImport(t *testing.T, s *storetest.Store) *dao.Import {
	t.Helper()
	ctx := t.Context()
	messages := dao.Messages{
		Errors:   []dao.Message{{Line: 3, Key: "A", Message: "wrong; mend it", Code: "wrong", Advice: "mend it"}, {Message: "worse"}},
		Warnings: []dao.Message{{Line: 4, Key: "B", Message: "odd", Count: 2}},
	}
	saved := &dao.Import{
		Bundle: "night.zip", Status: dao.Running, SHA256: "ab", StoreID: "04241", BatchID: "7", StartedAt: logStart,
		Source: "/in/night.zip", Reading: dao.Reading{Locale: "en", TimeZone: "UTC", StoreID: "04241", KeepGood: true},
	}
	must(t, dao.SaveImport(ctx, s.Conn, saved))
	saved.Files = []*dao.File{
		{
			Name: "Item.xml", Type: "Item", FillType: "FullIncremental", Status: dao.Partial, Messages: messages,
			Read: 10, Applied: 4, Skipped: 3, Rejected: 2, RolledBack: 1, ErrorCount: 2, BatchEnds: []int{5, 10}, Mends: 1,
			Checkpoint: dao.Checkpoint{Position: 5, Rejected: 2, RolledBack: 1, Errors: 3},
			Header:     dto.Header{CreatedAt: dto.Of(fileCreated)},
		},
		{Name: "Tax.xml", Type: "Tax", FillType: "KillAndFill", Status: dao.Held, HeldFor: []string{"shrink"}, Messages: dao.NoMessages()},
	}
	for _, f := range saved.Files {
		must(t, pgx.BeginFunc(ctx, s.Conn, func(tx pgx.Tx) error { return dao.SaveFile(ctx, tx, saved.ID, f, nil) }))
		f.Header = dto.Header{} // the log does not give it back
	}
	saved.Status = dao.Held
	saved.FinishedAt = logStart.Add(time.Minute)
	saved.Approved = true
	saved.Concluded = true
	saved.Rejects = "/rejects/night.zip"
	saved.Messages = messages
	must(t, dao.SaveImport(ctx, s.Conn, saved))
	saved.Archive = "/archive/night.zip"
	must(t, dao.SaveArchive(ctx, s.Conn, saved.ID, saved.Archive))
	return saved
}

func TestWhatTheDeprecatedLogSavesIsReadBack(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	before := s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "5"))
	saved := saveHeldImport(t, s)
	after := s.Feed("ItemImport", "FullIncremental", storetest.Items(2, 3, "6"))

	expectSame(t, "importlog", answerOf(importlog.ImportByID(ctx, s.Conn, saved.ID)), answerOf(saved, nil))
	expectSame(t, "dao", answerOf(dao.ImportByID(ctx, s.Conn, saved.ID)), answerOf(saved, nil))
	applied, held := saved.Files[0], saved.Files[1]
	if applied.Commit <= before.Commit || applied.Commit >= after.Commit || held.Commit != 0 {
		t.Errorf("the commits are %d, %d and %d, and that of the held file %d", before.Commit, applied.Commit, after.Commit, held.Commit)
	}

	tx, err := s.Conn.Begin(ctx)
	must(t, err)
	defer tx.Rollback(ctx)
	again := held.Clone()
	must(t, dao.ReplaceFile(ctx, tx, saved.ID, held, again))
	again.Status = dao.Processed
	must(t, dao.SaveFile(ctx, tx, saved.ID, again, held))
	saved.Files[1] = again
	expectSame(t, "after a file ran again", answerOf(importlog.ImportByID(ctx, tx, saved.ID)), answerOf(saved, nil))
	if again.Commit <= after.Commit {
		t.Errorf("the file that ran last has the commit %d, and the one before it %d", again.Commit, after.Commit)
	}

	must(t, dao.SaveRejects(ctx, tx, applied.ID, []dao.Reject{{First: 2, Last: 2, Reason: "wrong"}, {First: 6, Last: 9}}))
	must(t, dao.RewindFile(ctx, tx, applied))
	var rejects []importlog.Reject
	for reject, err := range importlog.Rejects(ctx, tx, applied.ID) {
		must(t, err)
		rejects = append(rejects, reject)
	}
	for reject, err := range dao.Rejects(ctx, tx, applied.ID) {
		must(t, err)
		rejects = append(rejects, importlog.Reject(reject))
	}
	kept := importlog.Reject{First: 2, Last: 2, Reason: "wrong"}
	expectSame(t, "the rejects, read both ways", answerOf(rejects, nil), answerOf([]importlog.Reject{kept, kept}, nil))
}

func TestTheDeprecatedLogFindsWhatImportlogFinds(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	db := s.Conn
	s.Feed("ItemImport", "FullIncremental", storetest.Items(1, 2, "5"))
	saveHeldImport(t, s)
	refused := &dao.Import{Bundle: "bad.zip", Status: dao.Failed, StoreID: "04241", StartedAt: logStart, FinishedAt: logStart}
	must(t, importlog.SaveImport(ctx, db, refused))
	id, since, fill := refused.ID, fileCreated.Add(-time.Hour), &dao.File{Type: "Tax"}
	all, err := importlog.LastNight(ctx, db, since) // only the first has had no trouble
	must(t, err)

	for name, pair := range map[string][2]answer{
		"FindImports": {answerOf(dao.FindImports(ctx, db, "", 2, 1)), answerOf(importlog.FindImports(ctx, db, "", 2, 1))},
		"LastNight":   {answerOf(dao.LastNight(ctx, db, since)), answerOf(importlog.LastNight(ctx, db, since))},
		"Troubled":    {answerOf(dao.Troubled(ctx, db, since)), answerOf(all[1:], nil)},
		"Superseded":  {answerOf(dao.Superseded(ctx, db, id, fill)), answerOf(importlog.Superseded(ctx, db, id, fill))},
		"Stuck":       {answerOf(dao.Stuck(ctx, db)), answerOf(importlog.Stuck(ctx, db))},
		"LastBatch":   {answerOf(dao.LastBatch(ctx, db, refused)), answerOf(importlog.LastBatch(ctx, db, refused))},
		"LastImportOf": {
			answerOf(dao.LastImportOf(ctx, db, "night.zip", "ab")), answerOf(importlog.LastImportOf(ctx, db, "night.zip", "ab")),
		},
		"LastRefusalOf": {
			answerOf(dao.LastRefusalOf(ctx, db, "bad.zip", since)), answerOf(importlog.LastRefusalOf(ctx, db, "bad.zip", since)),
		},
		"CreatedLater": {
			answerOf(dao.CreatedLater(ctx, db, id, "Item", since)), answerOf(importlog.CreatedLater(ctx, db, id, "Item", since)),
		},
	} {
		expectSame(t, name, pair[0], pair[1])
		if found := reflect.ValueOf(pair[0].value); found.IsZero() || found.Kind() == reflect.Slice && found.Len() == 0 {
			t.Errorf("%s found nothing", name)
		}
	}
	if _, err := dao.ImportByID(ctx, db, id+1); !errors.Is(err, importlog.ErrNoImport) {
		t.Errorf("an import that is not there: %v", err)
	}

	nights, err := dao.Nights(ctx, db, logStart, 1)
	must(t, err)
	night := []importlog.Night{importlog.Night(nights[0])}
	expectSame(t, "Nights", answerOf(night, nil), answerOf(importlog.Nights(ctx, db, logStart, 1)))
}

func TestTheDeprecatedLogShowsARunningImportAndMarksItDead(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	running := &dao.Import{Bundle: "night.zip", Status: dao.Running, StartedAt: logStart}
	must(t, dao.Lock(ctx, s.Conn, func() { t.Error("the lock was taken") }))
	must(t, importlog.SaveImport(ctx, s.Conn, running))
	must(t, importlog.StartProgress(ctx, s.Conn, running.ID))
	progress := dao.Progress{File: "Item.xml", Records: 5, Percent: 50}
	must(t, importlog.SaveProgress(ctx, s.Conn, running.ID, progress, []*dao.File{{Name: "Item.xml", Status: dao.Running}}))

	shown, err := dao.ImportByID(ctx, s.Conn, running.ID)
	must(t, err)
	expectSame(t, "its progress", answerOf(shown.Progress, nil), answerOf(&progress, nil))
	expectSame(t, "while it runs", answerOf(shown, nil), answerOf(importlog.ImportByID(ctx, s.Conn, running.ID)))

	must(t, dao.MarkDead(ctx, s.Conn))
	dead, err := importlog.ImportByID(ctx, s.Conn, running.ID)
	must(t, err)
	if dead.Status != dao.Failed || dead.Progress != nil || len(dead.Errors) != 1 {
		t.Errorf("once it is dead: %+v", dead)
	}
}
