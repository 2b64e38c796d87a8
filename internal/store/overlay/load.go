package overlay

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// formatted is a number with decimals or grouped digits, such as 3101.00 or 3,101.
var formatted = regexp.MustCompile(`^(\d+|\d{1,3}([,.'’\pZ]\d{3})+)[.,]0+$|^\d{1,3}([,.'’\pZ]\d{3})+$`)

// Load stores the file's rules in place of all others, adds to its Warnings, and
// counts the rows that change. With strict a warning is an error, and after any
// error nothing is stored. Call it with the import lock held.
func (f *File) Load(ctx context.Context, db pgtx.Beginner, strict bool) (changed int, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		changed, err = Replace(ctx, tx, f.Rules, f.noteUnknownKey)
		if err != nil {
			return err
		}
		unknown, err := UnknownValues(ctx, tx)
		if err != nil {
			return err
		}
		f.noteUnknownValues(unknown)
		slices.SortStableFunc(f.Warnings, func(a, b *sheet.Error) int { return a.Line - b.Line })
		if strict {
			for _, w := range f.Warnings {
				f.fail(w)
			}
		}
		return errors.Join(f.faults...)
	})
	return changed, err
}

// line returns the line on which a rule first comes.
func (f *File) line(r OverlayRule) int { return f.places[targetOf(r)].line }

// noteUnknownKey notes a rule that matches no row. It returns an error once there
// are too many faults to go on.
func (f *File) noteUnknownKey(s Stray) error {
	f.noteUnknown(f.line(s.OverlayRule), cell{s.Subject, s.Key}, s.Like, "the rule waits until one comes")
	if f.hasTooManyFaults() {
		return errors.Join(f.faults...)
	}
	return nil
}

// noteUnknownValues notes each unknown tax group or geocode once, at its first line.
func (f *File) noteUnknownValues(unknown []Stray) {
	slices.SortFunc(unknown, func(a, b Stray) int { return f.line(a.OverlayRule) - f.line(b.OverlayRule) })
	noted := map[cell]bool{}
	for _, s := range unknown {
		value := cell{valueColumn[s.Subject], s.Value}
		if !noted[value] {
			noted[value] = true
			f.noteUnknown(f.line(s.OverlayRule), value, s.Like, "check it, or import the Tax file that has it")
		}
	}
}

// noteUnknown notes a cell that names nothing in the store. That is a fault if a
// spreadsheet seems to have spoiled the cell, and otherwise a warning with some advice.
// like is what the cell would name but for leading zeros, or "".
func (f *File) noteUnknown(line int, c cell, like, advice string) {
	what := strings.ReplaceAll(c.column, "_", " ")
	switch {
	case like != "":
		f.fail(f.sheet.Errorf(line, "there is no %s %q, but there is %q, with other leading zeros; %s", what, c.text, like, asText))
	case formatted.MatchString(c.text):
		f.fail(f.sheet.Errorf(line, "there is no %s %q, which a spreadsheet seems to have formatted as a number; %s", what, c.text, asText))
	case c.column == table.MerchandiseGroupRule:
		f.warn(line, "no item is directly in the %s %q; %s", what, c.text, advice)
	case c.column == table.PostalCodeRule:
		f.warn(line, "no store has the %s %q; %s", what, c.text, advice)
	default:
		f.warn(line, "there is no %s %q; %s", what, c.text, advice)
	}
}
