// Package dao writes typed records to PostgreSQL, and keeps the import log.
//
// Each table is described once, by a function in a tables_*.go file, and one
// engine runs all three feed methods from the descriptions. For each batch it
// reads the stored rows that the records can reach, plays the records over
// them in memory, and writes only the rows that then differ. Rows are held in
// PostgreSQL's binary format throughout, so they are compared as bytes and
// never decoded.
package dao

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
)

type column struct {
	name string
	typ  *sqlType
}

// table is a table of schema store. Its key columns come first, and start with
// those of its parent.
type table struct {
	id       int // its place in tables
	name     string
	texts    string // the name of the table of its captions, if it has any
	columns  []column
	keys     int
	children []*table
	entity   *entity
	// numbered is set where the last key column only counts the rows of a list.
	numbered bool
	// foreign is set where another import type writes the rows.
	foreign bool

	// breaksTies is set where a row's origin decides between equal price events.
	breaksTies bool

	toLive, toStage, toPlaces *destination
}

// entity is a head table and the tables that are read and compared with it.
// Their rows that agree on the first width columns are a family. A list that
// can be very long, such as an item's stores, is an entity of its own, so that
// touching one entry does not mean reading them all.
type entity struct {
	id     int // its place in entities
	typ    dto.Type
	tables []*table
	width  int
	owner  *entity // that of its head's parent, if it has one
	toSeen *destination
}

func (e *entity) head() *table { return e.tables[0] }

// Parents come before children in both lists.
var (
	tables   []*table
	entities []*entity
)

// description turns one kind of record into rows.
type description struct {
	head     *table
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
	for _, t := range tables {
		t.toLive = newDestination(t.id, t.live(), t.withOrigin())
		t.toStage = newDestination(t.id, t.stage(), append(t.withOrigin(), stageAction))
		t.toPlaces = newDestination(t.id, t.places(), t.keyWithOrigin())
	}
	for _, e := range entities {
		e.toSeen = newDestination(0, e.seen(), e.head().columns[:e.width])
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
	describe(&row{table: head}, new(T))
	amend(name, describe)
}

// amend describes a kind of record that reaches tables already declared.
func amend[T any, R recordOf[T]](name string, describe func(*row, R)) {
	descriptions[reflect.TypeFor[R]()] = description{tableNamed(name), func(r *row, v dto.Record) { describe(r, v.(R)) }}
}

func newEntity(typ dto.Type) *entity {
	e := &entity{id: len(entities), typ: typ}
	entities = append(entities, e)
	return e
}

func newTable(name string, parent *table, e *entity) *table {
	t := &table{id: len(tables), name: name, texts: name + "_text", entity: e}
	if parent != nil {
		t.columns, t.keys = slices.Clone(parent.columns[:parent.keys]), parent.keys
		parent.children = append(parent.children, t)
	}
	tables, e.tables = append(tables, t), append(e.tables, t)
	return t
}

func tableNamed(name string) *table { return named(tables, name) }

func named(among []*table, name string) *table {
	for _, t := range among {
		if t.name == name {
			return t
		}
	}
	panic("dao: no table " + name + " is declared here")
}

// position returns the place of a column among the table's.
func (t *table) position(name string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
}

func (t *table) noun() string { return strings.ReplaceAll(t.name, "_", " ") }

// The table itself, and those that serve it.
func (t *table) live() string    { return pgx.Identifier{"store", t.name}.Sanitize() }
func (t *table) journal() string { return pgx.Identifier{"dimp", "journal_" + t.name}.Sanitize() }
func (t *table) stage() string   { return pgx.Identifier{"pg_temp", "stage_" + t.name}.Sanitize() }
func (t *table) places() string  { return pgx.Identifier{"pg_temp", "places_" + t.name}.Sanitize() }
func (e *entity) seen() string   { return pgx.Identifier{"pg_temp", "seen_" + e.head().name}.Sanitize() }

// originColumns name the file, line and record that last changed a row.
var originColumns = []column{{"source_file", intType}, {"source_line", intType}, {"source_record", intType}}

func (t *table) withOrigin() []column { return slices.Concat(t.columns, originColumns) }

func (t *table) keyWithOrigin() []column { return slices.Concat(t.columns[:t.keys], originColumns) }

// each formats every column's quoted name, and joins the results.
func each(columns []column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, pgx.Identifier{c.name}.Sanitize())
	}
	return strings.Join(parts, separator)
}

func names(columns []column) string { return each(columns, "%s", ", ") }

// compared lists the columns as the engine holds them: an image by its digest.
func compared(columns []column) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		if parts[i] = names(columns[i : i+1]); c.typ == imageType {
			parts[i] = "sha256(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, ", ")
}
