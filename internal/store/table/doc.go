// Package table describes the tables of master data, and converts between records
// and their rows.
//
// Each table is described once, by a function in a tables_*.go file, and whatever is
// special about one table is stated there too. The same function is run to learn the
// table's columns, to encode a record as steps (Encoder), and to decode stored rows
// into a record again (ReadRecords). Rows are in PostgreSQL's binary format.
package table
