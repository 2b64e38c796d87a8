// Package till asks the questions that a till asks, for dimp's commands and its API.
// The answers come from the SQL functions that the tills call, so they cannot differ.
// It also keeps the barcode rules, by which store.scan reads the labels of scales.
package till
