// Package diff names the records in which two states of the tables differ, with both
// values. It serves dimp diff, which reads the journal, and dimp verify, which reads
// the work of a transaction that is then rolled back.
package diff
