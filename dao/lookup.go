package dao

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/dimp/dimp/internal/store/table"
)

// lookup is a set of keys to find rows by. A statement takes it as its parameters:
// an array for each column.
type lookup struct {
	columns []table.Column // the key's, and perhaps further values for each key
	width   int            // how many of the columns are the key's
	arrays  [][]byte
	// listable is set where the keys differ in one column at most, and have no
	// further values. The arrays of the other columns then hold one value.
	listable bool
}

func newLookup(columns []table.Column, width int, keys [][]byte) lookup {
	l := lookup{columns: columns, width: width, arrays: table.KeyArrays(columns, keys)}
	if width < len(columns) {
		return l
	}
	var differing uint64
	for _, key := range keys[1:] {
		differing |= table.Differing(keys[0], key)
	}
	l.listable = bits.OnesCount64(differing) <= 1
	if !l.listable {
		return l
	}
	for i, one := range table.KeyArrays(columns, keys[:1]) {
		if differing&(1<<i) == 0 {
			l.arrays[i] = one
		}
	}
	return l
}

func familyLookup(e *table.Entity, families []*family) lookup {
	keys := make([][]byte, len(families))
	for i, f := range families {
		keys[i] = []byte(f.key)
	}
	return newLookup(e.Head().Columns[:e.Width], e.Width, keys)
}

// keys returns a FROM item, k, with a row for each key.
func (l lookup) keys() string {
	arrays := make([]string, len(l.columns))
	for i, c := range l.columns {
		arrays[i] = fmt.Sprintf("$%d::%s[]", i+1, c.Type.Name)
	}
	return fmt.Sprintf("unnest(%s) k(%s)", strings.Join(arrays, ", "), table.Names(l.columns))
}

// in returns a FROM list in which t has the selected columns of the rows with the keys.
// OFFSET 0 holds the planner to one index probe for each key. A listable lookup
// uses = ANY instead, which costs half as much.
func (l lookup) in(from, selected string) string {
	if l.listable {
		conditions := make([]string, l.width)
		for i, c := range l.columns {
			conditions[i] = fmt.Sprintf("%s = any($%d::%s[])", table.Names(l.columns[i:i+1]), i+1, c.Type.Name)
		}
		return fmt.Sprintf("(select %s from %s where %s) t", selected, from, strings.Join(conditions, " and "))
	}
	return fmt.Sprintf("%s, lateral (select %s from %s t where %s offset 0) t",
		l.keys(), selected, from, table.Each(l.columns[:l.width], "t.%[1]s = k.%[1]s", " and "))
}

// deleteFrom returns a statement that deletes the rows with the keys.
func (l lookup) deleteFrom(from string) string {
	return fmt.Sprintf("delete from %s where ctid = any(array(select t.at from %s))", from, l.in(from, "ctid as at"))
}
