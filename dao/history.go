package dao

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// Each version of a row names the file that wrote it and, once in the journal,
// the file that ended it. So the tables can be read as they would be without
// any set of the latest files. Guards, plans and undo all rest on that.

// fileSet is the IDs of some import files.
type fileSet []int32

// has is a condition on a column that holds a file's ID. The IDs are spelled
// out, so that the planner sees them.
func (s fileSet) has(column string) string {
	if len(s) == 0 {
		return "false"
	}
	ids := make([]string, len(s))
	for i, id := range s {
		ids[i] = strconv.Itoa(int(id))
	}
	return fmt.Sprintf("%s in (%s)", column, strings.Join(ids, ", "))
}

// spared is the condition that none of the files wrote a row. One made by hand
// has no file.
func (s fileSet) spared() string { return "(" + s.has("source_file") + ") is not true" }

// replaced is the condition that a journal row is what the files first found.
func (s fileSet) replaced() string { return s.has("changed_file") + " and " + s.spared() }

// without is a FROM item: t as it would be without the files.
func (s fileSet) without(t *table, columns string) string {
	return fmt.Sprintf("(select %[1]s from %[2]s where %[3]s union all select %[1]s from %[4]s where %[5]s)",
		columns, t.live(), s.spared(), t.journal(), s.replaced())
}

// touched is a query for each version of a row of t that the files wrote or ended.
func (s fileSet) touched(t *table, columns string) string {
	return fmt.Sprintf("select %[1]s from %[2]s where %[3]s union all select %[1]s from %[4]s where %[5]s",
		columns, t.live(), s.has("source_file"), t.journal(), s.has("changed_file"))
}

// Work is what some files did to the tables.
type Work struct {
	files, later fileSet
	types        []dto.Type
}

// WorkOf returns the work of the latest files.
func WorkOf(files ...*File) (w Work) {
	for _, f := range files {
		if typ := dto.Type(f.Type); typ != "" {
			if w.files = append(w.files, f.ID); !slices.Contains(w.types, typ) {
				w.types = append(w.types, typ)
			}
		}
	}
	return w
}

// PastWorkOf is WorkOf for files that others may have followed.
func PastWorkOf(ctx context.Context, tx pgx.Tx, files ...*File) (w Work, err error) {
	w = WorkOf(files...)
	rows, _ := tx.Query(ctx, `
		select id from dimp.standing_file
		where id <> all($1) and (commit_number, id) > (
			select commit_number, id from dimp.import_file where id = any($1) order by commit_number, id limit 1)`, []int32(w.files))
	w.later, err = pgx.CollectRows(rows, pgx.RowTo[int32])
	return w, err
}

// reaches reports whether the work can have changed a table.
func (w Work) reaches(t *table) bool {
	shared := t.foreign || t.entity == tableNamed("pricing_group").entity
	return slices.Contains(w.types, t.entity.typ) || shared && slices.Contains(w.types, dto.PricingType)
}

func (w Work) tables() []*table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return !w.reaches(t) })
}

// surveying suits statements that read whole tables and journals. Rows that are
// not committed have no statistics, so a nested loop may be chosen for millions.
const surveying = "set local jit = off; set local enable_nestloop = off; set local work_mem = '32MB'"

// survey runs read under those settings, and changes nothing.
func survey(ctx context.Context, db Beginner, read func(tx pgx.Tx) error) error {
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))
	if err := run(ctx, tx, surveying); err != nil {
		return err
	}
	return read(tx)
}

// once keeps a statement, whose text names its files, out of the connection's cache.
const once = pgx.QueryExecModeDescribeExec

// sameKey joins two aliases of t.
func (t *table) sameKey(a, b string) string {
	return each(t.columns[:t.keys], a+".%[1]s = "+b+".%[1]s", " and ")
}
