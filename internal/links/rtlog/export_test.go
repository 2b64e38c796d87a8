package rtlog

import (
	"errors"
	"testing"
)

func TestATransactionThatIsCorrectedDuringItsExportGoesOutAsCorrected(t *testing.T) {
	l, s := newLink(t)
	ingest(t, l, poslog(simple(1)))

	// This is what taking in a correction does, while the export waits to record its file.
	tx, err := s.Connect().Begin(t.Context())
	must(t, err)
	_, err = tx.Exec(t.Context(), `lock rtlog.day in exclusive mode;
		update rtlog.transaction set digest = 'x', content = (content::jsonb || '{"operator": "LATE"}')::json`)
	must(t, err)
	outcome := make(chan error)
	go func() {
		_, err := l.Export(t.Context())
		outcome <- err
	}()
	s.Await("select count(*) from pg_locks where relation = 'rtlog.day'::regclass and not granted", "1")
	must(t, tx.Commit(t.Context()))
	if err := <-outcome; !errors.Is(err, errCorrected) {
		t.Fatal(err)
	}

	e, err := l.Export(t.Context())
	must(t, err)
	if files := glob(l.Dir, "*"); len(files) != 1 {
		t.Fatal(files)
	}
	has(t, contentOf(t, e.Files[0]), "LATE")
}
