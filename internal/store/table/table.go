package table

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

// Column is a column of a table.
type Column struct {
	Name string
	Type *Type
}

// Table is a table of schema store. Its key columns come first, and start with
// those of its parent.
type Table struct {
	ID       int // its place in All
	Name     string
	texts    string // the name of the table of its captions, if it has any
	Columns  []Column
	Keys     int
	Children []*Table
	Entity   *Entity
	// Numbered is set where the last key column only counts the rows of a list.
	Numbered bool
	// longList is set where the rows under one parent can be very many. They may go
	// on in a repeat of their record, since a fill adds them up. Other lists are
	// short, or mean something else in pieces.
	longList bool
	// recordType is the kind of record that declared a head table.
	recordType reflect.Type

	// Foreign is set where only another import type adds rows.
	Foreign bool
	// alsoWrittenBy is an import type, besides the entity's own, that writes the rows.
	alsoWrittenBy dto.Type
	// BreaksTies is set where a row's origin decides between equal price events.
	BreaksTies bool
	// Cancels is set where a row ends its parent's offer for one item.
	Cancels bool
	// HeadsTree is set where a row only names a hierarchy, and is not counted as a record.
	HeadsTree bool
	// Essential is set if the import type counts as emptied once this table is.
	Essential bool
	// SearchIndex is nil unless tills find the rows other than by key.
	SearchIndex *SearchIndex
	// Overlay is nil unless the tax overlay fills one of the columns.
	Overlay *Overlay
}

// Entity is a head table and the tables that are read and compared with it.
// Their rows that agree on the first Width columns are a family. A list that
// can be very long, such as an item's stores, is an entity of its own, so that
// touching one entry does not mean reading them all.
type Entity struct {
	ID     int // its place in Entities
	Type   dto.Type
	Tables []*Table
	Width  int
	Owner  *Entity // that of its head's parent, if it has one
	// FilledAlone is set if head office sends these records in a file of their own.
	// A Kill And Fill that has no others then leaves the rest of its type as it is.
	FilledAlone bool
}

// SearchIndex is an index on one column. It is made with the table's first rows,
// not by a migration: built after a first fill, it costs a quarter of what it does
// row by row.
type SearchIndex struct{ Name, Column string }

// Head returns the table that the entity's other tables are below.
func (e *Entity) Head() *Table { return e.Tables[0] }

// All has every table, and Entities every entity. Parents come before children in both.
var (
	All      []*Table
	Entities []*Entity
)

// description turns one kind of record into rows.
type description struct {
	head     *Table
	describe func(*row, dto.Record)
}

var descriptions = map[reflect.Type]description{}

func init() {
	for _, declare := range []func(){
		taxTables, currencyTables, merchandiseTables, storeTables, employeeTables,
		customerTables, itemTables, pricingTables, scanSheetTables,
	} {
		declare()
	}
}

type recordOf[T any] interface {
	*T
	dto.Record
}

// declare learns a head table and all below it, by running its description on
// an empty record.
func declare[T any, R recordOf[T]](typ dto.Type, name string, describe func(*row, R)) {
	head := newTable(name, nil, newEntity(typ))
	head.recordType = reflect.TypeFor[R]()
	describe(&row{table: head}, new(T))
	amend(name, describe)
}

// amend describes a kind of record that reaches tables already declared.
func amend[T any, R recordOf[T]](name string, describe func(*row, R)) {
	descriptions[reflect.TypeFor[R]()] = description{Named(name), func(r *row, v dto.Record) { describe(r, v.(R)) }}
}

func newEntity(typ dto.Type) *Entity {
	e := &Entity{ID: len(Entities), Type: typ}
	Entities = append(Entities, e)
	return e
}

func newTable(name string, parent *Table, e *Entity) *Table {
	t := &Table{ID: len(All), Name: name, texts: name + "_text", Entity: e}
	if parent != nil {
		t.Columns = slices.Clone(parent.Columns[:parent.Keys])
		t.Keys = parent.Keys
		parent.Children = append(parent.Children, t)
	}
	All = append(All, t)
	e.Tables = append(e.Tables, t)
	return t
}

// mostColumns is the width of the bit sets in a Step.
const mostColumns = 64

// addColumn panics at a column that a Step has no bit for. A Delta Incremental
// record that omitted it would clear the stored value, and not keep it.
func (t *Table) addColumn(c Column) {
	if len(t.Columns) == mostColumns {
		panic(fmt.Sprintf("table: %s cannot have the column %s, since a table has at most %d", t.Name, c.Name, mostColumns))
	}
	t.Columns = append(t.Columns, c)
}

// markLongLists says that one parent can have very many rows in these tables.
func markLongLists(names ...string) {
	for _, name := range names {
		Named(name).longList = true
	}
}

// Named returns a table. It panics if none has the name.
func Named(name string) *Table { return named(All, name) }

func named(among []*Table, name string) *Table {
	for _, t := range among {
		if t.Name == name {
			return t
		}
	}
	panic("table: no table " + name + " is declared here")
}

// Position returns the place of a column among the table's.
func (t *Table) Position(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// Noun returns the name as messages spell it.
func (t *Table) Noun() string { return noun(t.Name) }

func noun(name string) string { return strings.ReplaceAll(name, "_", " ") }

// Live returns the quoted name of the table itself.
func (t *Table) Live() string { return pgx.Identifier{"store", t.Name}.Sanitize() }

// Journal returns the quoted name of the table that keeps its replaced and deleted rows.
func (t *Table) Journal() string { return pgx.Identifier{"dimp", "journal_" + t.Name}.Sanitize() }

// OriginColumns name the file, line and record that last changed a row.
var OriginColumns = []Column{{"source_file", IntType}, {"source_line", IntType}, {"source_record", IntType}}

// WithOrigin returns all the columns, and then those of the origin.
func (t *Table) WithOrigin() []Column { return slices.Concat(t.Columns, OriginColumns) }

// KeyWithOrigin returns the key columns, and then those of the origin.
func (t *Table) KeyWithOrigin() []Column { return slices.Concat(t.Columns[:t.Keys], OriginColumns) }

// Each formats every column's quoted name, and joins the results.
func Each(columns []Column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, pgx.Identifier{c.Name}.Sanitize())
	}
	return strings.Join(parts, separator)
}

// Names lists the columns, quoted.
func Names(columns []Column) string { return Each(columns, "%s", ", ") }

// Compared lists the columns as the engine holds them: an image by its digest.
func Compared(columns []Column) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = Names(columns[i : i+1])
		if c.Type == imageType {
			parts[i] = "sha256(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, ", ")
}

// Canonical is SQL for the column's value, in which equal values have equal bytes: 1.50 is 1.5.
func (c Column) Canonical() string {
	value := Compared([]Column{c})
	if c.Type == amountType || c.Type == decimalType {
		return "trim_scale(" + value + ")"
	}
	return value
}

// HoldsRecords reports whether a table's rows are a feed's records. The head of
// a tree is none.
func (t *Table) HoldsRecords() bool {
	return t == t.Entity.Head() && t.Entity.Owner == nil && !t.HeadsTree
}

// IsWrittenBy reports whether a file of an import type can change the table.
func (t *Table) IsWrittenBy(typ dto.Type) bool { return typ == t.Entity.Type || typ == t.alsoWrittenBy }

// HasImage reports whether the last column is a picture.
func (t *Table) HasImage() bool { return t.Columns[len(t.Columns)-1].Type == imageType }

// WithDescendants returns t and all tables below it.
func (t *Table) WithDescendants() []*Table {
	all := []*Table{t}
	for _, child := range t.Children {
		all = append(all, child.WithDescendants()...)
	}
	return all
}

// SameKey returns the condition that joins two aliases of t by its key.
func (t *Table) SameKey(a, b string) string {
	return Each(t.Columns[:t.Keys], a+".%[1]s = "+b+".%[1]s", " and ")
}
