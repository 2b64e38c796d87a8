package edits

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// How much a problem names.
const (
	mostTables    = 8
	mostKeys      = 5
	mostKeyLength = 80
)

// editedTable is the rows of one table that were edited in one way.
type editedTable struct {
	Name, Action string
	Rows         int64
	// Keys has the first few keys, if they are known.
	Keys []string
}

func importTypes() (types []dto.Type) {
	for _, e := range table.Entities {
		types = append(types, e.Type)
	}
	return slices.Compact(types)
}

func (l *look) editedTables(ctx context.Context, typ dto.Type) ([]editedTable, error) {
	var names []string
	for _, t := range table.All {
		if t.Entity.Type == typ {
			names = append(names, t.Name)
		}
	}
	rows, _ := l.tx.Query(ctx, `
		select table_name, replace(action, 'lost', 'deleted'), sum(row_count)::bigint,
			(array_agg(left(key, $3) order by key) filter (where action <> 'lost'))[:$4]
		from dimp.edit where table_name = any($1) and after_commit >= $2
		group by 1, 2 order by array_position($1, table_name), 2`, names, l.fills[typ].latest, mostKeyLength, mostKeys)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[editedTable])
}

func problemOf(typ dto.Type, tables []editedTable) problems.Problem {
	var rows int64
	var parts []string
	for _, t := range tables {
		rows += t.Rows
		parts = append(parts, t.describe(!typ.IsPersonal()))
	}
	if len(parts) > mostTables {
		parts = append(parts[:mostTables], "and more")
	}
	return problems.Problem{
		Subject: string(typ),
		Message: fmt.Sprintf("%s data was edited outside any import, so the tills may not have what head office sent: %s",
			typ, strings.Join(parts, "; ")),
		Advice:  fmt.Sprintf("find out who edited it, and import a Kill And Fill of %s data", typ),
		Extent:  rows,
		Reminds: true,
	}
}

// describe returns words such as "2 changed in store.item: (3101), (3102)".
func (t editedTable) describe(withKeys bool) string {
	words := fmt.Sprintf("%d %s in store.%s", t.Rows, t.Action, t.Name)
	if !withKeys || len(t.Keys) == 0 {
		return words
	}
	words += ": " + strings.Join(t.Keys, ", ")
	if more := t.Rows - int64(len(t.Keys)); more > 0 {
		words += fmt.Sprintf(" and %d more", more)
	}
	return words
}
