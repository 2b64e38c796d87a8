// Package search finds items by ID, barcode or name, and labels them for lists.
package search
