// Package pgtx has what the other store packages share about connections,
// transactions and statements. It knows no table.
package pgtx
