// Package snapshot reads the master data, as it is at one moment, as the records
// that would fill an empty store with it.
package snapshot
