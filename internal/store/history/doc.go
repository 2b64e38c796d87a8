// Package history reads the tables' past from the rows' origins and the journal.
// Work is what some files did: it counts those changes and undoes them. Past is the
// tables as they really were at a time, and after each commit since. Prune ends both.
package history
