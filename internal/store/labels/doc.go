// Package labels lists changes of price with what a shelf label needs: those between
// two times or those of one import, a page at a time or as CSV.
package labels
