package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/table"
)

// Action is what became of a record or a row.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// Difference is one row that differs. Those of a record come together, its own row first.
type Difference struct {
	Type string `json:"type"`
	// Record is the record's table, such as item. Key and Action are the record's too.
	Record string `json:"record"`
	Key    string `json:"key"`
	Action Action `json:"action"`
	// Table is the row's table, such as barcode. RowKey is what its key adds to the record's.
	Table     string `json:"table"`
	RowKey    string `json:"row_key,omitempty"`
	RowAction Action `json:"row_action"`
	// Fields are those that differ.
	Fields []FieldChange `json:"fields"`
	// StartsRecord is set in the first Difference of each record.
	StartsRecord bool `json:"-"`
}

// FieldChange is a column's two values. Null is nil.
type FieldChange struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// Visitor takes differences, one at a time.
type Visitor = func(Difference) error

// Source calls a Visitor with each of some differences.
type Source func(Visitor) error

// WithoutPersonalData masks the keys and values of customers and staff.
func (s Source) WithoutPersonalData() Source {
	return func(visit Visitor) error {
		return s(func(d Difference) error {
			if !dto.Type(d.Type).IsPersonal() {
				return visit(d)
			}
			d.Key = dto.Mask
			if d.RowKey != "" {
				d.RowKey = dto.Mask
			}
			for i := range d.Fields {
				d.Fields[i].mask()
			}
			return visit(d)
		})
	}
}

func (f *FieldChange) mask() {
	if f.Old != nil {
		f.Old = new(dto.Mask)
	}
	if f.New != nil {
		f.New = new(dto.Mask)
	}
}

// Part names the row within its record. It is "" for the record's own row.
func (d Difference) Part() string {
	if d.Table == d.Record {
		return ""
	}
	return strings.TrimSpace(d.Table + " " + d.RowKey)
}

// Line is a Difference, or one field of it, as a table shows it.
type Line struct{ Field, Old, New string }

// Lines has a line for each field of a changed row. A row that came or went takes
// one line, which has no Field and lists all its values.
func (d Difference) Lines() []Line {
	var lines []Line
	var values []string
	for _, f := range d.Fields {
		switch d.RowAction {
		case Added:
			values = append(values, f.Column+"="+*f.New)
		case Removed:
			values = append(values, f.Column+"="+*f.Old)
		default:
			lines = append(lines, Line{Field: f.Column, Old: orNone(f.Old), New: orNone(f.New)})
		}
	}
	whole := strings.Join(values, "; ")
	if whole == "" {
		whole = "(present)" // the row is only a key
	}
	switch d.RowAction {
	case Added:
		return []Line{{Old: none, New: whole}}
	case Removed:
		return []Line{{Old: whole, New: none}}
	}
	return lines
}

const none = "(none)"

func orNone(value *string) string {
	if value == nil {
		return none
	}
	return *value
}

// TypeTotal counts the records of one import type that differ.
type TypeTotal struct {
	Type    string `json:"type"`
	Added   int    `json:"added"`
	Changed int    `json:"changed"`
	Removed int    `json:"removed"`
}

// Totals has an entry for each type that has a difference.
type Totals []TypeTotal

func (all *Totals) add(d Difference) {
	if !d.StartsRecord {
		return
	}
	i := slices.IndexFunc(*all, func(t TypeTotal) bool { return t.Type == d.Type })
	if i < 0 {
		i = len(*all)
		*all = append(*all, TypeTotal{Type: d.Type})
	}
	total := &(*all)[i]
	switch d.Action {
	case Added:
		total.Added++
	case Removed:
		total.Removed++
	default:
		total.Changed++
	}
}

// Each calls visit with each difference, and counts the records.
func (s Source) Each(visit Visitor) (Totals, error) {
	totals := Totals{}
	err := s(func(d Difference) error {
		totals.add(d)
		return visit(d)
	})
	return totals, err
}

// Types returns the import types that have tables.
func Types() []string {
	var types []string
	for _, e := range table.Entities {
		types = append(types, string(e.Type))
	}
	return slices.Compact(types)
}

// parseType takes an import type in any letter case, or "" for all.
func parseType(name string) (dto.Type, error) {
	if name == "" {
		return "", nil
	}
	for _, typ := range Types() {
		if strings.EqualFold(typ, name) {
			return dto.Type(typ), nil
		}
	}
	return "", fmt.Errorf("the type is %q; it must be one of %s", name, strings.Join(Types(), ", "))
}
