// Package sheetfeed makes a feed of an item sheet or a price sheet.
//
// There is no second importer. A Stream turns each row into one record of XML, on the line that has the
// row's number. That goes through the same schema, translator and engine as a file from head office.
// A few things that a row says have no spelling in XML, so Stream.Complete adds them to the translated record.
//
//	sheet ─▶ rows.go reads the cells ─▶ items.go or prices.go writes XML ─▶ xsd ─▶ translators ─▶ complete.go
package sheetfeed
