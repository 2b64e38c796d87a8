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

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/dto"
)

// Inspect returns the latest CreationDate of a bundle's files, if any has one,
// and its batch. It reads only their first lines.
func Inspect(ctx context.Context, path string, options Options) (created time.Time, batch string) {
	result := NewResult(path)
	b, err := peekBundle(ctx, path, options.withDefaults(), result, false)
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

// turn is why an unattended task may not run now.
type turn struct{ overtaken, queued, stale string }

func (r *run) turnOf(db context.Context, t *task) (turn turn, err error) {
	if !r.options.Unattended || t.typ == "" {
		return turn, nil
	}
	var other *Result
	found := func(i *Result, failure error) bool {
		if other = i; !errors.Is(failure, dao.ErrNoImport) {
			err = errors.Join(err, failure)
		}
		return i != nil
	}
	id, typ, created := r.result.ID, string(t.typ), t.createdAt()
	earlier := r.result.File(t.sources[0].Name)
	switch {
	case r.takenUp && found(dao.NewerImport(db, r.db, id, typ)):
		turn.overtaken = fmt.Sprintf("while it waited, import %d (%s) brought newer %s data; to apply it all the same: dimp reprocess --force %d", other.ID, other.Bundle, typ, id)
	case r.result.Approved || earlier != nil && earlier.Checkpoint.Position > 0:
	case !t.fill && found(dao.QueuedAhead(db, r.db, id, typ)):
		turn.queued = fmt.Sprintf("it waits behind the %s data of import %d (%s), and runs once that is approved, discarded or superseded", typ, other.ID, other.Bundle)
	case !created.IsZero() && found(dao.CreatedLater(db, r.db, id, typ, created)):
		turn.stale = fmt.Sprintf("it was created at %s, and import %d (%s) has applied %s data created later",
			created.In(r.options.TimeZone).Format(time.DateTime), other.ID, other.Bundle, typ)
	}
	return turn, err
}

// supersede discards the held and waiting files that a good fill has replaced.
func (r *run) supersede(db context.Context, tx pgx.Tx, fill *File) error {
	imports, err := dao.Superseded(db, tx, r.result.ID, fill)
	for _, i := range imports {
		for _, f := range i.Files {
			if f.Type == fill.Type && (f.Status == Held || f.Waiting) {
				err = errors.Join(err, discardFile(db, tx, i, f))
			}
		}
		i.Status = statusOf(i)
		i.Warn(Message{Message: fmt.Sprintf("its %s data was superseded by the Kill And Fill of import %d", fill.Type, r.result.ID)})
		err = errors.Join(err, dao.SaveImport(db, tx, i))
	}
	return err
}

func (r *run) warnOfGap(db context.Context) error {
	text, err := dao.LastBatch(db, r.db, r.result)
	last, lastErr := strconv.Atoi(text)
	if batch, _ := strconv.Atoi(r.result.BatchID); lastErr == nil && batch-last > 1 {
		r.result.Warn(Message{Message: fmt.Sprintf("this is batch %d, and the one before was %d; ask head office whether any is missing", batch, last)})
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
// behind a hold, or an approval that was cut off. If nothing is, Repeat is set.
func Continue(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	options.Unattended = true
	return start(ctx, url, NewResult(""), options, func(ctx, db context.Context, r *run) error {
		earlier, err := r.lockImport(db, id)
		if _, unknown := errors.AsType[Refusal](err); unknown { // the copy is another database's
			r.result.Repeat = true
			return nil
		} else if err != nil {
			return err
		}
		_, missing := os.Stat(r.options.heldPath(earlier))
		free := earlier.Status == Failed && !earlier.Concluded
		for _, f := range earlier.Files {
			if !f.Waiting {
				continue
			} else if _, err := dao.QueuedAhead(db, r.db, id, f.Type); errors.Is(err, dao.ErrNoImport) {
				free = true
			} else if err != nil {
				return err
			}
		}
		if free && missing == nil && !earlier.Has(Held) {
			r.readAsBefore(earlier)
			return r.takeUp(ctx, db, earlier, r.options.heldPath(earlier), "")
		}
		r.result, earlier.Repeat = earlier, true
		return r.release(earlier)
	})
}

// Reprocess runs an archived bundle's failed files again, under the settings of
// today. If a newer import of their types stands, that takes options.Force.
func Reprocess(ctx context.Context, url string, id int32, options Options) (*Result, error) {
	return start(ctx, url, NewResult(""), options, func(ctx, db context.Context, r *run) error {
		earlier, err := r.lockImport(db, id)
		if err != nil {
			return err
		}
		switch _, missing := os.Stat(earlier.Archive); {
		case earlier.Status != Failed:
			return refuse("import %d is %s, so it has no failed file to run again", id, earlier.Status)
		case earlier.Archive == "":
			return refuse("%s is not in the archive; import it again: dimp import BUNDLE", earlier.Bundle)
		case missing != nil:
			return refuse("%s is no longer there; have the bundle sent again", earlier.Archive)
		}
		return r.takeUp(ctx, db, earlier, earlier.Archive, "run it all the same")
	})
}
