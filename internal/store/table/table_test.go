package table_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// description has each column of a table as its name and type.
type description struct {
	Live, Journal string
	Key, Columns  []string
}

// described returns the descriptions by name.
func described() map[string]description {
	all := map[string]description{}
	for _, t := range table.All {
		var columns []string
		for _, c := range t.WithOrigin() {
			columns = append(columns, c.Name+" "+c.Type.Name)
		}
		all[t.Name] = description{t.Live(), t.Journal(), columns[:t.Keys], columns}
	}
	return all
}

func TestDescriptionsAgreeWithTheMigrations(t *testing.T) {
	s, tables := storetest.New(t), described()
	lines := func(sql string, args ...any) []string { return strings.Split(s.Query(sql, args...), "\n") }
	same := func(what string, described, migrated []string) {
		t.Helper()
		if diff := cmp.Diff(described, migrated); diff != "" {
			t.Errorf("%s (-described +migrated):\n%s", what, diff)
		}
	}
	const column = `select attname || ' ' || format_type(atttypid, atttypmod) from pg_attribute `
	const columns = column + `where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attname`

	same("tables", slices.Sorted(maps.Keys(tables)), lines(`select tablename from pg_tables where schemaname = 'store' order by 1`))
	for name, d := range tables {
		same("columns of "+name, slices.Sorted(slices.Values(d.Columns)), lines(columns, d.Live))
		same("key of "+name, d.Key, lines(column+`join pg_constraint on conrelid = attrelid and contype = 'p' and attnum = any(conkey)
			where attrelid = $1::regclass order by array_position(conkey, attnum)`, d.Live))
		journal := lines(columns, d.Journal)
		for _, c := range d.Columns {
			if !slices.Contains(journal, c) {
				t.Errorf("%s has no %s", d.Journal, c)
			}
		}
	}
}

func TestEveryTableAndColumnHasAComment(t *testing.T) {
	storetest.New(t).Expect(`with t as (select oid, relname from pg_class where relnamespace = 'store'::regnamespace and relkind = 'r')
		select relname, '' from t where obj_description(oid, 'pg_class') is null
		union all
		select relname, attname from t join pg_attribute on attrelid = t.oid
		where attnum > 0 and not attisdropped and col_description(t.oid, attnum) is null`)
}
