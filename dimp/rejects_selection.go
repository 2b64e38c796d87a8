package dimp

import (
	"context"
	"iter"
	"sort"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// The rejects have more than the records that were lost. A lost record that was
// mended and applied alone would overwrite what came after it in its file. So
// they also have each record with the same key, from the lost one's batch on.

// selection is the records of one file that go into the rejects.
type selection struct {
	source    *source
	file      *File
	positions []int
}

func (a *attempt) selectRejects(ctx, dbCtx context.Context) (selections []selection, _ error) {
	lostKeys := map[dto.Type]map[string]bool{}
	for _, t := range a.bundle.tasks {
		f := a.result.File(t.name())
		if f.Status == Partial && lostKeys[t.typ] == nil {
			lostKeys[t.typ] = map[string]bool{}
		}
		if t.fill || !f.Status.Done() || lostKeys[t.typ] == nil {
			continue
		}
		positions, err := a.selectFrom(ctx, dbCtx, t.sources[0], f, lostKeys[t.typ])
		if err != nil {
			return nil, err
		}
		if len(positions) > 0 {
			selections = append(selections, selection{t.sources[0], f, positions})
		}
	}
	return selections, nil
}

// selectFrom adds the keys of a file's lost records to lostKeys, and returns the
// positions of the records that the rejects must have.
func (a *attempt) selectFrom(ctx, dbCtx context.Context, s *source, f *File, lostKeys map[string]bool) (positions []int, _ error) {
	content, err := a.bundle.openXML(ctx, s)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	rejects := newRejectCursor(dbCtx, a.tx, f)
	defer rejects.close()

	var keys []string // of the batch so far
	position := 0
	endBatch := func() {
		for i, key := range keys {
			if lostKeys[key] {
				positions = append(positions, position-len(keys)+1+i)
			}
		}
		keys = keys[:0]
	}
	err = s.feed.EachKey(content, a.bundle.schemas[s.feed.Root], a.options.Limits.RecordSize, func(key string) error {
		if batchAt(f, position+1) != batchAt(f, position) {
			endBatch()
		}
		position++
		key = shortKey(key)
		keys = append(keys, key)
		reason, err := rejects.reasonAt(position)
		if reason != "" {
			lostKeys[key] = true
		}
		return err
	})
	endBatch()
	return positions, err
}

// batchAt returns the number of the batch that had the record at a position.
func batchAt(f *File, position int) int { return sort.SearchInts(f.BatchEnds, position) + 1 }

// rejectCursor walks a file's rejects.
type rejectCursor struct {
	next  func() (importlog.Reject, error, bool)
	close func()
	// ahead is the first reject that starts after the last position asked for.
	ahead        importlog.Reject
	rolledBackTo int
}

func newRejectCursor(dbCtx context.Context, tx pgx.Tx, f *File) *rejectCursor {
	c := &rejectCursor{}
	c.next, c.close = iter.Pull2(importlog.Rejects(dbCtx, tx, f.ID))
	return c
}

// reasonAt says why the record at a position was not applied, or returns "" if
// it was. Positions must rise.
func (c *rejectCursor) reasonAt(position int) (reason string, _ error) {
	for more := true; more && c.ahead.First <= position; {
		switch {
		case c.ahead.Reason == "":
			c.rolledBackTo = max(c.rolledBackTo, c.ahead.Last)
		case c.ahead.First == position && reason == "":
			reason = "REJECTED: " + c.ahead.Reason
		}
		var err error
		c.ahead, err, more = c.next()
		if err != nil {
			return "", err
		}
	}
	if reason == "" && position <= c.rolledBackTo {
		reason = "rolled back with its batch"
	}
	return reason, nil
}
