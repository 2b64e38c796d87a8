package dao

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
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

// noteReferences keeps the new values that a merge gives to references, and the
// rows that it may make odd.
func (l *Loader) noteReferences(m *merge) {
	if l.referred == nil {
		l.referred = make([]referredValues, len(references))
	}
	for i, r := range references {
		l.referred[i].note(m, r)
	}
	l.noteSuspects(m)
}

func (noted *referredValues) note(m *merge, r reference) {
	t := tableNamed(r.from)
	column := t.position(r.column)
	for _, f := range m.families[t.entity.id] {
		for i := 0; i < len(f.rows) && !noted.tooMany; i++ {
			h := &f.rows[i]
			if h.table != t || h.want == nil || bytes.Equal(h.stored, h.want) {
				continue
			}
			value := fieldOf(h.want, column)
			if value != nil && (h.stored == nil || !bytes.Equal(fieldOf(h.stored, column), value)) {
				noted.add(value)
			}
		}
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
func (l *Loader) mayHaveOrphaned(ctx context.Context, tx pgx.Tx, reference int) (bool, error) {
	if l.referred == nil || len(l.referred[reference].values) == 0 {
		return false, nil
	}
	noted, r := l.referred[reference], references[reference]
	if noted.tooMany {
		return true, nil
	}
	from := tableNamed(r.from)
	typ := from.columns[from.position(r.column)].typ
	var values []string
	for value := range noted.values {
		if typ == intType {
			value = strconv.Itoa(int(int32(be.Uint32([]byte(value)))))
		}
		values = append(values, value)
	}
	sql := fmt.Sprintf("select exists (select from unnest($1::text[]) v where not exists (select from %s t where t.%s = v::%s offset 0))",
		tableNamed(r.to).live(), r.column, typ.name)
	var anyUnknown bool
	err := tx.QueryRow(ctx, sql, once, values).Scan(&anyUnknown)
	return anyUnknown, err
}
