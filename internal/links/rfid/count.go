package rfid

import (
	"context"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
)

// A count is imported in two steps, in one transaction. First its rows, from files or from the inbound table,
// are decoded into the temporary table seen. Then ExtRfid_Tx/import.sql changes the tags as that table says.

// ImportFiles imports files as one count. Their good rows never touch the inbound table.
// If the same files have been imported before, only the rows that are left of that count are tried again.
func (l *Link) ImportFiles(ctx context.Context, files bdi.Files, approve bool) (*Run, error) {
	s, err := files.Set(l.Module)
	if err != nil {
		return nil, err
	}
	if err := l.BDI.Prepare(ctx, l.Module, bdi.In); err != nil {
		return nil, err
	}
	repeat := false
	err = l.withInboundLock(ctx, func(tx pgx.Tx) error {
		earlier, err := bdi.FindSet(ctx, tx, bdi.In, s.Key)
		if err != nil {
			return err
		}
		if earlier == nil {
			return l.createSet(ctx, tx, s, files.Paths, approve)
		}
		s = earlier
		repeat = true
		if !hasRowsLeft(s) {
			return nil
		}
		return l.retrySet(ctx, tx, s, approve)
	})
	if err != nil {
		return nil, err
	}
	run, err := l.Run(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	run.Repeat = repeat
	return run, nil
}

// Retry imports the rows that a set still has in the inbound table.
func (l *Link) Retry(ctx context.Context, id int64, approve bool) (*Run, error) {
	err := l.withInboundLock(ctx, func(tx pgx.Tx) error {
		s, err := getCountSet(ctx, tx, id)
		if err != nil {
			return err
		}
		if !hasRowsLeft(s) {
			return links.Refuse(links.ErrConflict, "count %d is %s, so it has no rows left", id, s.Status)
		}
		return l.retrySet(ctx, tx, s, approve)
	})
	if err != nil {
		return nil, err
	}
	return l.Run(ctx, id)
}

func hasRowsLeft(s *bdi.Set) bool { return s.Status != bdi.Processed && s.Status != bdi.Discarded }

// withInboundLock runs work in a transaction, while nobody else writes the module's inbound table.
func (l *Link) withInboundLock(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := links.Lock(ctx, tx, bdi.LockName(ModuleName, bdi.In)); err != nil {
			return err
		}
		return work(tx)
	})
}

func (l *Link) createSet(ctx context.Context, tx pgx.Tx, s *bdi.Set, paths []string, approve bool) error {
	if err := s.Create(ctx, tx, l.Module, func() error { return l.countFiles(ctx, tx, s, paths, approve) }); err != nil {
		return err
	}
	if approve {
		if err := s.RecordDecision(ctx, tx, "approve"); err != nil {
			return err
		}
	}
	return l.Module.CheckSets(ctx, tx)
}

func (l *Link) retrySet(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	if err := s.Expose(ctx, tx); err != nil {
		return err
	}
	if err := l.countInbound(ctx, tx, s, approve); err != nil {
		return err
	}
	if err := s.Save(ctx, tx); err != nil {
		return err
	}
	action := "retry"
	if approve {
		action = "approve"
	}
	if err := s.RecordDecision(ctx, tx, action); err != nil {
		return err
	}
	return l.Module.CheckSets(ctx, tx)
}

// importInbound is the module's importer, for a set that has been sent here.
func (l *Link) importInbound(ctx context.Context, tx pgx.Tx, s *bdi.Set) error {
	return l.countInbound(ctx, tx, s, false)
}

func (l *Link) countFiles(ctx context.Context, tx pgx.Tx, s *bdi.Set, paths []string, approve bool) error {
	rows, err := l.loadFiles(ctx, tx, paths)
	if err != nil {
		return err
	}
	s.Rows = rows
	return l.apply(ctx, tx, s, approve)
}

// countInbound takes a set's rows out of the inbound table. import.sql puts back those that fail or are held.
func (l *Link) countInbound(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	if err := l.loadInbound(ctx, tx, s); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "delete from rfid.failure where set_id = $1", s.ID); err != nil {
		return err
	}
	if err := s.Clear(ctx, tx, l.Module); err != nil {
		return err
	}
	return l.apply(ctx, tx, s, approve)
}

// apply changes the tags as the table seen says, and gives the set its outcome.
func (l *Link) apply(ctx context.Context, tx pgx.Tx, s *bdi.Set, approve bool) error {
	if err := respellOldTags(ctx, tx); err != nil {
		return err
	}
	variables := map[string]string{
		"approve":      strconv.FormatBool(approve),
		"lost_percent": fmt.Sprint(l.LostPercent),
		"lost_min":     strconv.Itoa(max(l.LostMin, 1)),
	}
	if err := bdi.SetVariables(ctx, tx, variables); err != nil {
		return err
	}
	if err := l.Module.RunImporter(ctx, tx); err != nil {
		return err
	}
	var failedRows int
	var worstHeld *Count
	// import.sql has left the temporary table place, with what became of each location.
	err := tx.QueryRow(ctx, `
		select (select count(*) from rfid.failure where set_id = $1),
			(select to_json(c) from rfid.count c where set_id = $1 and status = 'held' order by lost desc limit 1),
			$2 or exists (select from place where status = 'processed'),
			$3 or exists (select from place where status = 'discarded')
				or exists (select from rfid.count where set_id = $1 and status = 'discarded')`,
		s.ID, s.Applied, s.Dropped).Scan(&failedRows, &worstHeld, &s.Applied, &s.Dropped)
	if err != nil {
		return err
	}
	setOutcome(s, failedRows, worstHeld)
	return nil
}

// setOutcome gives a set its status and message.
func setOutcome(s *bdi.Set, failedRows int, held *Count) {
	switch {
	case held != nil:
		text := fmt.Sprintf("location %d would lose %d of its %d tags", held.LocationID, held.Lost, held.PresentBefore)
		advice := fmt.Sprintf("; to apply it: dimp rfid approve %d; to drop it: dimp rfid discard %[1]d", s.ID)
		s.SetOutcome(bdi.Held, text, advice)
	case failedRows > 0:
		text := english.Plural(failedRows, "row", "") + " failed"
		advice := fmt.Sprintf("; mend bdi.ext_rfid_in, and run dimp rfid retry %d", s.ID)
		s.SetOutcome(bdi.Incomplete, text, advice)
	case s.Dropped && s.Applied:
		s.Finish("newer counts had been applied at some of its locations, so it changed only the others")
	case s.Dropped:
		s.Finish("a newer count had been applied, so this one changed nothing")
	default:
		s.Finish("")
	}
}
