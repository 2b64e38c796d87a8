// Package guard measures what an import would do to each store's tills: the records,
// barcodes, prices and taxes that they would lose. Package dimp decides from the
// answers whether to hold the import.
package guard
