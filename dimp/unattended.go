package dimp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Inspect returns the latest CreationDate of a bundle's files, if any has one,
// and its batch. It reads only their first lines.
func Inspect(ctx context.Context, path string, options Options) (created time.Time, batch string) {
	result := NewResult(path)
	b, err := openChecked(ctx, path, options.withDefaults(), result, nil)
	if err != nil {
		return created, result.BatchID // its import will say what is wrong
	}
	defer b.Close()
	for _, t := range b.tasks {
		if t.createdAt().After(created) {
			created = t.createdAt()
		}
	}
	return created, b.BatchID
}

func (t *task) createdAt() (latest time.Time) {
	for _, s := range t.sources {
		if c := s.header.CreatedAt; c.Presence == dto.Given && c.Value.After(latest) {
			latest = c.Value
		}
	}
	return latest
}

// batchGap is two batch numbers that came one after the other, with others missing between them.
type batchGap struct{ before, after int }

func (r *run) warnOfGap(dbCtx context.Context) error {
	text, err := importlog.LastBatch(dbCtx, r.db, r.result)
	last, lastErr := strconv.Atoi(text)
	if batch, _ := strconv.Atoi(r.result.BatchID); lastErr == nil && batch-last > 1 {
		text := fmt.Sprintf("this is batch %d, and the one before was %d; ask head office whether any is missing", batch, last)
		r.result.Warn(Message{Message: text})
		r.gap = &batchGap{before: last, after: batch}
	}
	return err
}

// Unfinished returns the IDs of the imports whose bundle is kept in a data
// directory, in order.
func Unfinished(dataDir string) (ids []int32, _ error) {
	entries, err := os.ReadDir(filepath.Join(dataDir, "held"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, err := strconv.ParseInt(entry.Name(), 10, 32); err == nil {
			ids = append(ids, int32(id))
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Continue runs what is free to run of an Unfinished import: files that waited
// behind a hold, or a run that was cut off. If nothing is, Repeat is set.
func Continue(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	options.Unattended = true
	return start(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		earlier, err := r.lockImport(dbCtx, id)
		if _, unknown := errors.AsType[Refusal](err); unknown { // the copy is another database's
			r.result.Repeat = true
			return nil
		} else if err != nil {
			return err
		}
		stuck, err := importlog.Stuck(dbCtx, r.db)
		if err != nil {
			return err
		}
		r.request = continuing
		free := earlier.Waits() && !slices.Contains(stuck, id)
		if earlier.Status == Failed && !earlier.Concluded {
			r.request, free = reprocessing, true
		}
		path := r.options.heldPath(earlier)
		if _, missing := os.Stat(path); free && missing == nil {
			r.readAsBefore(earlier)
			return r.runAgain(ctx, dbCtx, earlier, path)
		}
		r.result, earlier.Repeat = earlier, true
		return r.release(earlier)
	})
}

// Reprocess runs an archived bundle's failed files again, under the settings of
// today. If a newer import of their types stands, that takes options.Force.
func Reprocess(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(ctx, dbCtx context.Context, r *run) error {
		earlier, err := r.lockImport(dbCtx, id)
		if err != nil {
			return err
		}
		switch _, missing := os.Stat(earlier.Archive); {
		case earlier.Status != Failed:
			return refuse("import %d is %s, so it has no failed file to run again", id, earlier.Status)
		case earlier.Archive == "":
			return refuseWithAdvice(codeNoCopy, earlier.Bundle+" is not in the archive", "import it again: dimp import BUNDLE")
		case missing != nil:
			return refuse("%s is no longer there; have the bundle sent again", earlier.Archive)
		}
		r.request, r.decision = reprocessing, decidedReprocess
		return r.runAgain(ctx, dbCtx, earlier, earlier.Archive)
	})
}
