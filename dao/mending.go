package dao

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Mending is what has happened since a file's records were rejected. Their
// mended copies must not overwrite it.
type Mending struct {
	// ImportID is that of the import that rejected them.
	ImportID int32
	// FirstPlaces gives each record of the mended file its position in the original.
	FirstPlaces []int

	original int32
	// allOutdated says why no record may be applied, if none may.
	allOutdated string
	// changed has the key of each record that a later import has changed.
	changed map[*table.Entity]map[string]bool
}

// FindMending looks for a file in the standing import of the bundle with a
// SHA-256. It returns nil if there is none.
func FindMending(ctx context.Context, tx pgx.Tx, sha256, name string) (*Mending, error) {
	m := &Mending{changed: map[*table.Entity]map[string]bool{}}
	var typ dto.Type
	var commit int64
	err := tx.QueryRow(ctx, `
		select f.id, f.import_id, f.type, f.commit_number
		from dimp.import_file f join dimp.import i on i.id = import_id
		where sha256 = $1 and name = $2 and f.status in ('processed', 'partial') and f.commit_number is not null
		order by f.commit_number desc
		limit 1`, sha256, name).Scan(&m.original, &m.ImportID, &typ, &commit)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	later, err := m.readLaterWork(ctx, tx, typ, commit)
	if err != nil {
		return nil, err
	}
	if m.allOutdated != "" || len(later.Files) == 0 {
		return m, nil
	}
	for _, e := range table.Entities {
		if e.Owner == nil && later.Reaches(e.Head()) {
			if err := m.readChanged(ctx, tx, e, later); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

// readLaterWork returns the files of a type that were committed after the original. It
// sets allOutdated if one of them rules out every record. The mended rejects of the
// same import, or of one before it, do not count as later.
func (m *Mending) readLaterWork(ctx context.Context, tx pgx.Tx, typ dto.Type, commit int64) (history.Work, error) {
	later := history.Work{Types: []dto.Type{typ}}
	var file, importID int32
	var replacedAll, pruned bool
	rows, _ := tx.Query(ctx, `
		select id, import_id, fill_type = 'KillAndFill' and batch_ends is null, pruned
		from dimp.import_file
		where id in (select id from dimp.standing_file where type = $1 and commit_number > $2)
			and import_id <> $3 and (mends is null or mends > $3)`, typ, commit, m.ImportID)
	_, err := pgx.ForEachRow(rows, []any{&file, &importID, &replacedAll, &pruned}, func() error {
		later.Files = append(later.Files, file)
		if replacedAll {
			m.allOutdated = fmt.Sprintf("the Kill And Fill of import %d has replaced all %s records since it was rejected", importID, typ)
		} else if pruned && m.allOutdated == "" {
			m.allOutdated = fmt.Sprintf("import %d may have changed it, and is older than journal_retention", importID)
		}
		return nil
	})
	return later, err
}

// readChanged notes the records of an entity in which the later work has
// changed any row.
func (m *Mending) readChanged(ctx context.Context, tx pgx.Tx, e *table.Entity, later history.Work) error {
	var queries []string
	for _, t := range e.Head().WithDescendants() {
		key := table.Names(t.Columns[:e.Width])
		if !t.BreaksTies {
			queries = append(queries, later.Files.Touched(t, key))
			continue
		}
		// A row that only got a new origin, to settle a tie, has no line.
		written := later.Files.Has("source_file") + " and source_line <> 0"
		ended := later.Files.Has("changed_file") + " and changed_line <> 0"
		queries = append(queries,
			fmt.Sprintf("select %s from %s where %s", key, t.Live(), written),
			fmt.Sprintf("select %s from %s where %s or %s", key, t.Journal(), written, ended))
	}
	rows, _ := tx.Query(ctx, strings.Join(queries, " union all "), pgtx.Once, pgx.QueryResultFormats{pgx.BinaryFormatCode})
	defer rows.Close()
	m.changed[e] = map[string]bool{}
	for rows.Next() {
		m.changed[e][string(table.AppendFields(nil, rows.RawValues()))] = true
	}
	return rows.Err()
}

// takeOutdated takes the records that must not be applied out of a batch, and
// returns them as skipped. A nil Mending takes none.
func (m *Mending) takeOutdated(b *Batch) (skipped Outcome) {
	if m == nil {
		return skipped
	}
	b.records = slices.DeleteFunc(b.records, func(r record) bool {
		reason := m.allOutdated
		if f := b.steps[r.first].family; reason == "" && m.changed[f.entity][f.key] {
			reason = "a later import has changed it since it was rejected"
		}
		if reason == "" {
			return false
		}
		if r.Counted {
			skipped.Skipped++
		}
		message := "the mended record was skipped: " + reason + "; to apply it all the same, import the bundle by force"
		skipped.Warnings = append(skipped.Warnings, Problem{r.Place, message})
		return true
	})
	return skipped
}
