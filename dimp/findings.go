package dimp

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/importlog"
)

const seeCheck = "dimp check lists them"

// warnOfFindings warns of what the applied files have made odd. These warnings
// reject nothing, even under Strict.
func (r *run) warnOfFindings(dbCtx context.Context, tx pgx.Tx, applied []*File) error {
	work := importlog.WorkOf(applied...)
	orphans, err := check.NewOrphans(dbCtx, tx, work, r.loader.Notes(), 1)
	if err != nil {
		return err
	}
	for _, o := range orphans {
		text := fmt.Sprintf("new orphans: %s: %s, such as %s, which names %s",
			o.What, humanize.Comma(int64(o.Count)), o.Examples[0].Key, o.Examples[0].Value)
		r.result.Warn(advised(o.Kind, text, seeCheck))
	}

	oddities, err := check.NewOddities(dbCtx, tx, work, r.loader.Notes())
	if err != nil {
		return err
	}
	for _, o := range oddities {
		r.warnOfOddity(o, applied)
	}
	return nil
}

// warnOfOddity puts the warning on the file that its example came from, or else on the import.
func (r *run) warnOfOddity(o check.Oddity, applied []*File) {
	i := slices.IndexFunc(applied, func(f *File) bool { return f.ID == o.FileID })
	if i >= 0 && o.Kind == check.HiddenOpeningPrice && sheet.IsSheet(applied[i].Name) {
		o.Advice = "a till ignores the new price, so use a price sheet: add the column starts"
	}
	key, value := shortKey(o.Examples[0].Key), shortKey(o.Examples[0].Value)
	text := fmt.Sprintf("check this: %s: %s, such as %s (%s); %s", o.What, humanize.Comma(int64(o.Count)), key, value, o.Advice)
	advice := ""
	if o.Count > 1 {
		advice = seeCheck
	}
	warning := advised(o.Kind, text, advice)
	warning.Line, warning.Key = o.Line, key
	if i >= 0 {
		applied[i].Warn(warning)
		return
	}
	r.result.Warn(warning)
}
