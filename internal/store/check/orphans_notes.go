package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// mostReferredValues is as many different values of one reference as are kept.
const mostReferredValues = 2_000

// referredValues are the new values that a Loader has given one reference. A
// catalogue names few tax groups or departments, and to look those up is far
// quicker than to read the catalogue.
type referredValues struct {
	tooMany bool
	values  map[string]bool // in their binary form
	// rows are those that were given the values, by the reference's searchColumn.
	rows oddSuspects
}

// note keeps a row and its value of the reference, if that value is new.
func (noted *referredValues) note(r placedReference, stored, wanted []byte) {
	if noted.tooMany && noted.rows.all {
		return
	}
	value := table.FieldOf(wanted, r.column)
	if value == nil || stored != nil && bytes.Equal(table.FieldOf(stored, r.column), value) {
		return
	}
	noted.add(value)
	if !noted.rows.all {
		noted.rows.add(string(table.FieldOf(wanted, r.search)))
	}
}

func (noted *referredValues) add(value []byte) {
	if noted.tooMany || noted.values[string(value)] {
		return
	}
	if noted.values == nil {
		noted.values = map[string]bool{}
	}
	noted.values[string(value)] = true
	noted.tooMany = len(noted.values) > mostReferredValues
}

// suspectedOrphans returns the rows that the Loader gave a new value of the
// reference at a place in the list, or none if each such value names a stored row.
func (n *Notes) suspectedOrphans(ctx context.Context, tx pgx.Tx, place int) (oddSuspects, error) {
	if n.referred == nil || n.referred[place].rows.none() {
		return oddSuspects{}, nil
	}
	noted := n.referred[place]
	if noted.tooMany {
		return noted.rows, nil
	}
	r := references[place]
	from := table.Named(r.from)
	typ := from.Columns[from.Position(r.column)].Type
	var values []string
	for value := range noted.values {
		if typ == table.IntType {
			value = strconv.Itoa(int(int32(binary.BigEndian.Uint32([]byte(value)))))
		}
		values = append(values, value)
	}
	sql := fmt.Sprintf(`
		select exists (
			select from unnest($1::text[]) v
			where not exists (select from %s t where t.%s = v::%s offset 0))`,
		table.Named(r.to).Live(), r.column, typ.Name)
	var anyUnknown bool
	err := tx.QueryRow(ctx, sql, pgtx.Once, values).Scan(&anyUnknown)
	if err != nil || !anyUnknown {
		return oddSuspects{}, err
	}
	return noted.rows, nil
}
