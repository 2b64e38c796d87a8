// Package check finds master data that is valid but wrong: orphans, which name a row
// that is not there, and oddities, which make no sense. It looks either at all the
// data or at what one import has brought.
package check
