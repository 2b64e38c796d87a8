package manifests

import (
	"path"
	"regexp"
	"strings"
	"time"
)

var (
	storePiece = regexp.MustCompile(`^([0-9]{1,5}|(?i:corp)|[A-Z]{1,3}[0-9]{2,4})$`)
	batchPiece = regexp.MustCompile(`^[0-9]+$`)
)

// parseName finds the store and batch in a name such as MOM-04241-7.jar. The forms are
// <any>-<store>-<batch> and <any>-<store>-<any>-<batch>. ok is false unless those
// pieces look like a store ID and a number.
func parseName(name string) (store, batch string, ok bool) {
	stem := strings.TrimSuffix(name, path.Ext(name))
	pieces := strings.FieldsFunc(stem, func(r rune) bool { return r == '-' })
	if len(pieces) != 3 && len(pieces) != 4 {
		return "", "", false
	}
	// items-2026-06-30.zip is named after a date, not after store 02026.
	if isDate(pieces) || isDate(pieces[1:]) {
		return "", "", false
	}
	store = pieces[1]
	batch = pieces[len(pieces)-1]
	return store, batch, len(store) <= 5 && storePiece.MatchString(store) && batchPiece.MatchString(batch)
}

// isDate reports whether pieces of a name spell a day or a month in the years 2000 to 2099.
func isDate(pieces []string) bool {
	text := strings.Join(pieces, "-")
	for _, layout := range []string{"2006-1-2", "2-1-2006", "1-2-2006", "2006-01"} {
		date, err := time.Parse(layout, text)
		if err == nil && date.Year()/100 == 20 {
			return true
		}
	}
	return false
}
