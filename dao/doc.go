// Package dao applies typed records to PostgreSQL by the three feed methods: Kill
// And Fill, Full Incremental and Delta Incremental.
//
// One engine runs all three from the tables' descriptions. For each batch it reads
// the stored rows that the records can reach, plays the records over them in
// memory, and writes only the rows that then differ. Rows are held in PostgreSQL's
// binary format throughout, so they are compared as bytes and never decoded.
//
// The package also defines the types that package dimp returns: the result of an
// import (result.go), and the parts of a preview (preview.go).
//
// The import log, prices, checks and export were once here too. Their names still
// work, and are marked as deprecated.
package dao
