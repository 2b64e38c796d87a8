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

// parseName reads <any>-<store>-<batch> and <any>-<store>-<any>-<batch>, where
// the pieces look like a store and a number.
func parseName(name string) (store, batch string, ok bool) {
	pieces := strings.FieldsFunc(strings.TrimSuffix(name, path.Ext(name)), func(r rune) bool { return r == '-' })
	if len(pieces) != 3 && len(pieces) != 4 {
		return "", "", false
	}
	// items-2026-06-30.zip is named after a date, not after store 02026.
	for _, date := range []string{strings.Join(pieces, "-"), strings.Join(pieces[1:], "-")} {
		for _, layout := range []string{"2006-1-2", "2-1-2006", "1-2-2006", "2006-01"} {
			if day, err := time.Parse(layout, date); err == nil && day.Year()/100 == 20 {
				return "", "", false
			}
		}
	}
	store, batch = pieces[1], pieces[len(pieces)-1]
	return store, batch, len(store) <= 5 && storePiece.MatchString(store) && batchPiece.MatchString(batch)
}
