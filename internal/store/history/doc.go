// Package history tells what some files did to the tables, by the rows' origins and
// the journal. It counts those changes, undoes them, and prunes the journal.
package history
