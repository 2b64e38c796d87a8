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
}

// note keeps the value of a row's column, if that is new.
func (noted *referredValues) note(column int, stored, wanted []byte) {
	if noted.tooMany {
		return
	}
	value := table.FieldOf(wanted, column)
	if value != nil && (stored == nil || !bytes.Equal(table.FieldOf(stored, column), value)) {
		noted.add(value)
	}
}

func (noted *referredValues) add(value []byte) {
	if noted.values[string(value)] {
		return
	}
	if noted.values == nil {
		noted.values = map[string]bool{}
	}
	noted.values[string(value)] = true
	noted.tooMany = len(noted.values) > mostReferredValues
}

// mayHaveOrphaned is false if each value that the Loader gave a reference names a stored row.
func (n *Notes) mayHaveOrphaned(ctx context.Context, tx pgx.Tx, reference int) (bool, error) {
	if n.referred == nil || len(n.referred[reference].values) == 0 {
		return false, nil
	}
	noted := n.referred[reference]
	r := references[reference]
	if noted.tooMany {
		return true, nil
	}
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
	return anyUnknown, err
}
