package overlay

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheet"
)

// formatted is a number with decimals or grouped digits, such as 3101.00 or 3,101.
var formatted = regexp.MustCompile(`^(\d+|\d{1,3}([,.'’\pZ]\d{3})+)[.,]0+$|^\d{1,3}([,.'’\pZ]\d{3})+$`)

// Load stores the file's rules in place of all others, adds to its Warnings, and
// counts the rows that change. With strict a warning is an error, and after any
// error nothing is stored. Call it with the import lock held.
func (f *File) Load(ctx context.Context, db pgtx.Beginner, strict bool) (changed int, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		if changed, err = Replace(ctx, tx, f.Rules, f.judge); err != nil {
			return err
		}
		unknown, err := UnknownValues(ctx, tx)
		if err != nil {
			return err
		}
		f.judgeValues(unknown)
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

func (f *File) line(r OverlayRule) int { return f.places[[2]string{r.Subject, r.Key}].line }

func (f *File) judge(s Stray) error {
	if f.unknown(f.line(s.OverlayRule), s.Subject, s.Key, s.Like, "the rule waits until one comes") {
		return errors.Join(f.faults...)
	}
	return nil
}

// judgeValues speaks of each value once, at its first line.
func (f *File) judgeValues(unknown []Stray) {
	slices.SortFunc(unknown, func(a, b Stray) int { return f.line(a.OverlayRule) - f.line(b.OverlayRule) })
	said := map[[2]string]bool{}
	for _, s := range unknown {
		if value := [2]string{gives[s.Subject], s.Value}; !said[value] {
			said[value] = true
			f.unknown(f.line(s.OverlayRule), gives[s.Subject], s.Value, s.Like, "check it, or import the Tax file that has it")
		}
	}
}

// unknown notes a cell that names nothing, and reports whether there are too
// many faults to go on.
func (f *File) unknown(line int, column, text, like, advice string) (enough bool) {
	switch what := strings.ReplaceAll(column, "_", " "); {
	case like != "":
		return f.fail(f.sheet.Errorf(line, "there is no %s %q, but there is %q, with other leading zeros; %s", what, text, like, asText))
	case formatted.MatchString(text):
		return f.fail(f.sheet.Errorf(line, "there is no %s %q, which a spreadsheet seems to have formatted as a number; %s", what, text, asText))
	case column == table.MerchandiseGroupRule:
		f.Warnings = append(f.Warnings, f.sheet.Errorf(line, "no item is directly in the %s %q; %s", what, text, advice))
	case column == table.PostalCodeRule:
		f.Warnings = append(f.Warnings, f.sheet.Errorf(line, "no store has the %s %q; %s", what, text, advice))
	default:
		f.Warnings = append(f.Warnings, f.sheet.Errorf(line, "there is no %s %q; %s", what, text, advice))
	}
	return false
}
