package history

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Each version of a row names the file that wrote it and, once in the journal,
// the file that ended it. So the tables can be read as they would be without
// any set of the latest files. Guards, plans and undo all rest on that.

// FileSet is the IDs of some import files.
type FileSet []int32

// Has is the SQL condition that a column holds one of the IDs. They are spelled
// out, so that the planner sees them.
func (s FileSet) Has(column string) string {
	if len(s) == 0 {
		return "false"
	}
	ids := make([]string, len(s))
	for i, id := range s {
		ids[i] = strconv.Itoa(int(id))
	}
	return fmt.Sprintf("%s in (%s)", column, strings.Join(ids, ", "))
}

// Spared is the SQL condition that none of the files wrote a row. That includes a
// row made by hand, which has no file.
func (s FileSet) Spared() string { return "(" + s.Has("source_file") + ") is not true" }

// Replaced is the SQL condition that a journal row is the version from before the
// files: one of them changed or deleted it, and none of them wrote it.
func (s FileSet) Replaced() string { return s.Has("changed_file") + " and " + s.Spared() }

// Without is a FROM item: t as it would be without the files.
func (s FileSet) Without(t *table.Table, columns string) string {
	return fmt.Sprintf("(select %[1]s from %[2]s where %[3]s union all select %[1]s from %[4]s where %[5]s)",
		columns, t.Live(), s.Spared(), t.Journal(), s.Replaced())
}

// Touched is a query for each version of a row of t that the files wrote or ended.
func (s FileSet) Touched(t *table.Table, columns string) string {
	return fmt.Sprintf("select %[1]s from %[2]s where %[3]s union all select %[1]s from %[4]s where %[5]s",
		columns, t.Live(), s.Has("source_file"), t.Journal(), s.Has("changed_file"))
}

// Work is what some files did to the tables.
type Work struct {
	Files FileSet
	// Later are the files that have been applied since.
	Later FileSet
	// Types are the import types of Files.
	Types []dto.Type
	// oneItem is set by ForItem.
	oneItem bool
}

// File is one file of an import. Its Type is empty if that was never found out.
type File struct {
	ID   int32
	Type dto.Type
}

// WorkOf returns what some files did to the tables. No other file may have been applied since.
func WorkOf(files ...File) Work {
	var w Work
	for _, f := range files {
		if f.Type == "" {
			continue
		}
		w.Files = append(w.Files, f.ID)
		if !slices.Contains(w.Types, f.Type) {
			w.Types = append(w.Types, f.Type)
		}
	}
	return w
}

// PastWorkOf is WorkOf for files that others may have followed.
func PastWorkOf(ctx context.Context, tx pgx.Tx, files ...File) (w Work, err error) {
	w = WorkOf(files...)
	rows, _ := tx.Query(ctx, `
		select id from dimp.standing_file
		where id <> all($1) and (commit_number, id) > (
			select commit_number, id from dimp.import_file where id = any($1) order by commit_number, id limit 1)`, []int32(w.Files))
	w.Later, err = pgx.CollectRows(rows, pgx.RowTo[int32])
	return w, err
}

// Reaches reports whether the work can have changed a table.
func (w Work) Reaches(t *table.Table) bool {
	return slices.ContainsFunc(w.Types, t.IsWrittenBy)
}

// tables returns the tables that the work can have changed.
func (w Work) tables() []*table.Table {
	return slices.DeleteFunc(slices.Clone(table.All), func(t *table.Table) bool { return !w.Reaches(t) })
}

// Stores returns the stores for which the work has written items or prices.
func (w Work) Stores(ctx context.Context, tx pgx.Tx) ([]string, error) {
	rows, _ := tx.Query(ctx, fmt.Sprintf(`
		select store_id from store.store_item where %[1]s
		union select store_id from store.price_event where %[1]s
		union select store_id from store.discount_rule where %[1]s
		order by 1`, w.Files.Has("source_file")), pgtx.Once)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
