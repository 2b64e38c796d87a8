package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/translators"
)

// What a record does depends only on the stored rows with its key. So an undo can pass a later
// file that has sent none of the records that the undone files changed. The journal alone does not
// tell that: a record that came unchanged, or was skipped, leaves no trace there.

// laterFile is a standing file that was applied after one that is to be undone.
type laterFile struct {
	*File
	of *Result
	// changed has the records that it has changed.
	changed map[history.Record]history.Change
}

// conflict is a later file that would be wrong after an undo.
type conflict struct {
	laterFile
	// why is the end of a sentence.
	why string
}

func (c *conflict) refusal(target *Result) error {
	if c.of.ID == target.ID {
		return refuse("%s came after it in import %d%s; undo that file too", c.Name, target.ID, c.why)
	}
	return refuseWithAdvice(codeBuiltOn,
		fmt.Sprintf("import %d (%s) has brought %s data since%s", c.of.ID, c.of.Bundle, c.Type, c.why),
		fmt.Sprintf("undo that first: dimp undo %d", c.of.ID))
}

// findConflict returns the latest file that conflicts with undoing some files, or nil.
func (u *undoing) findConflict(ctx, dbCtx context.Context, files []*File, work history.Work) (*conflict, error) {
	later, err := u.laterFiles(dbCtx, files, work)
	if err != nil || len(later) == 0 {
		return nil, err
	}
	changed, err := work.Records(dbCtx, u.tx)
	if err != nil {
		return nil, err
	}
	for _, l := range later {
		for _, f := range files {
			if !l.mayBuildOn(f) {
				continue
			}
			why, err := u.whyConflicting(ctx, dbCtx, f, changed[f.ID], l)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if why != "" {
				return &conflict{l, why}, nil
			}
		}
	}
	return nil, nil
}

// laterFiles returns the files that may build on any of some files, the latest first.
func (u *undoing) laterFiles(dbCtx context.Context, files []*File, work history.Work) (later []laterFile, _ error) {
	imports, err := importlog.ImportsWith(dbCtx, u.tx, work.Later)
	if err != nil {
		return nil, err
	}
	var increments []*File
	for _, i := range imports {
		for _, f := range i.Files {
			l := laterFile{File: f, of: i}
			if !slices.Contains(work.Later, f.ID) || !slices.ContainsFunc(files, l.mayBuildOn) {
				continue
			}
			later = append(later, l)
			if !isFill(f) || u.options.UndoItem != "" {
				increments = append(increments, f)
			}
		}
	}
	laterWork := importlog.WorkOf(increments...)
	laterWork.Later = work.Later
	changed, err := laterWork.Records(dbCtx, u.tx)
	for i := range later {
		later[i].changed = changed[later[i].ID]
	}
	slices.SortFunc(later, func(a, b laterFile) int { return compareTurns(b.File, a.File) })
	return later, err
}

// compareTurns orders files as they were applied.
func compareTurns(a, b *File) int {
	return cmp.Or(cmp.Compare(a.Commit, b.Commit), cmp.Compare(a.ID, b.ID))
}

// mayBuildOn reports whether l came after f, and can write a table that f can.
func (l laterFile) mayBuildOn(f *File) bool {
	return compareTurns(l.File, f) > 0 && slices.ContainsFunc(table.All, func(t *table.Table) bool {
		return canWrite(f, t) && canWrite(l.File, t)
	})
}

// canWrite reports whether a file can change a table. Of Pricing files, only a fill withdraws opening prices.
func canWrite(f *File, t *table.Table) bool {
	typ := dto.Type(f.Type)
	return t.IsWrittenBy(typ) && (!t.Foreign || typ == t.Entity.Type || isFill(f))
}

// whyConflicting returns why a later file keeps f from being undone, or "". changed has the records that f changed.
func (u *undoing) whyConflicting(ctx, dbCtx context.Context, f *File, changed recordChanges, l laterFile) (string, error) {
	const item, pricing = string(dto.ItemType), string(dto.PricingType)
	switch {
	case f.Type == item && l.Type == pricing:
		return ", as a Kill And Fill, which has decided which opening prices stay" + changed.examples(), nil
	case f.Type == pricing && l.Type == item && u.options.UndoItem != "":
		return sameRecords(changed.namesAmong(l.changed)), nil
	case f.Type == pricing && l.Type == item:
		return "", nil // an Item file does the same whether or not an opening price was withdrawn before it
	case f.Type != l.Type:
		changed = changed.pricingGroupsThatShow()
		if len(changed) == 0 {
			return "", nil
		}
	}
	if isFill(l.File) {
		return ", as a Kill And Fill, which replaces every record" + changed.examples(), nil
	}
	if names := changed.namesAmong(l.changed); len(names) > 0 {
		return sameRecords(names), nil
	}
	if l.Mends != 0 && l.Type == f.Type {
		why, err := u.whyMendingConflicts(dbCtx, f, l)
		if why != "" || err != nil {
			return why, err
		}
	}
	if len(changed) == 0 || l.isAllInJournal() {
		return "", nil
	}
	return u.whySentAgain(ctx, changed, l), nil
}

// whyMendingConflicts covers what mended rejects depend on besides their own records.
func (u *undoing) whyMendingConflicts(dbCtx context.Context, f *File, l laterFile) (string, error) {
	switch {
	case l.Mends == u.target.ID && u.options.UndoItem == "":
		return ", which mends the rejects of this import", nil
	case isFill(f) && l.Mends < u.target.ID:
		return ", as mended rejects that were skipped because of this Kill And Fill", nil
	case f.Type != string(dto.PricingType):
		return "", nil
	}
	// A mended price keeps its first place in a tie. That was settled among the prices that stood then.
	items, err := importlog.WorkOf(f).SharedItems(dbCtx, u.tx, importlog.WorkOf(l.File))
	if u.options.UndoItem != "" {
		items = slices.DeleteFunc(items, func(item string) bool { return item != u.options.UndoItem })
	}
	if err != nil || len(items) == 0 {
		return "", err
	}
	return ", as mended rejects with prices for the same items: " + nameSome(items), nil
}

// isAllInJournal reports whether each record of the file has changed something, so that there is no need to read it.
// That can be told only for the types in which each record counts, and has one key.
func (l laterFile) isAllInJournal() bool {
	hasPlainRecords := l.Type == string(dto.ItemType) || l.Type == string(dto.PricingType) || l.Type == string(dto.CustomerType)
	return hasPlainRecords && l.Mends == 0 && l.Status == Processed && len(l.changed) == l.Read
}

// whySentAgain reads a later file for some records.
func (u *undoing) whySentAgain(ctx context.Context, changed recordChanges, l laterFile) string {
	kept := u.openAsRead(ctx, l.of)
	if kept != nil {
		defer kept.Close()
	}
	sent := recordChanges{}
	isWhole := kept.eachRecord(ctx, l.File, func(record *sentRecord) {
		for _, key := range record.keys {
			if change, found := changed[key]; found {
				sent[key] = change
			}
		}
	})
	if len(sent) == 0 && !isWhole {
		return fmt.Sprintf(", and may have sent the same records unchanged; dimp cannot tell without a copy of that bundle at %s",
			cmp.Or(l.of.Archive, l.of.Source))
	}
	return sameRecords(changed.namesAmong(sent))
}

// openAsRead is openKeptCopy under the settings with which the import was read.
func (r *run) openAsRead(ctx context.Context, i *Result) *bundle {
	then := &run{options: r.options}
	then.readAsBefore(i)
	return then.openKeptCopy(ctx, i)
}

// sentRecord is a valid record of a file, with the keys that it reaches.
type sentRecord struct {
	*translators.Record
	keys []history.Record
}

// eachRecord visits the valid records of a logged file. It reports whether those were
// all that its import can have applied. A nil bundle has none.
func (b *bundle) eachRecord(ctx context.Context, f *File, visit func(*sentRecord)) (isWhole bool) {
	if b == nil {
		return false
	}
	s := b.sourceNamed(f.Name)
	if s == nil || s.fault != nil {
		return false
	}
	reader, err := b.read(ctx, s, nil, true)
	if err != nil {
		return false
	}
	defer reader.close()
	var encoder table.Encoder
	invalid := 0
	for {
		record, err := reader.Next()
		if err != nil {
			return errors.Is(err, io.EOF) && invalid <= f.Rejected
		}
		if record.Source == nil { // a fault between records
			continue
		}
		keys := keysOf(&encoder, s.method(), record.Values)
		if len(keys) == 0 {
			invalid++
			continue
		}
		visit(&sentRecord{record, keys})
	}
}

// keysOf returns the key of each of a record's values, or nil if one cannot be stored.
func keysOf(encoder *table.Encoder, method dto.Method, values []dto.Record) (keys []history.Record) {
	for i := range values {
		data, steps, err := encoder.Encode(nil, method, values[i:i+1])
		if err != nil {
			return nil
		}
		head := steps[0]
		key := table.Leading(data[head.Start:head.KeyEnd], head.Table.Entity.Width)
		keys = append(keys, history.Record{Entity: head.Table.Entity, Key: string(key)})
	}
	return keys
}

// recordChanges is what a file did to each record that it changed.
type recordChanges map[history.Record]history.Change

// namesAmong names the records that others has too.
func (c recordChanges) namesAmong(others recordChanges) (names []string) {
	for record := range others {
		if change, found := c[record]; found {
			names = append(names, change.Name)
		}
	}
	return names
}

// pricingGroupsThatShow returns the only records that both Customer and Pricing files send. It
// leaves out those that a later file has replaced, since an undo leaves them as they are.
func (c recordChanges) pricingGroupsThatShow() recordChanges {
	groups := table.Named("pricing_group").Entity
	showing := recordChanges{}
	for record, change := range c {
		if record.Entity == groups && change.Shows {
			showing[record] = change
		}
	}
	return showing
}

func (c recordChanges) examples() string {
	if len(c) == 0 {
		return ""
	}
	return ", and so bears on " + nameSome(c.namesAmong(c))
}

func sameRecords(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ", for the same records: " + nameSome(names)
}

// nameSome returns "a, b and c". Of a long list it names the start, and counts the rest.
func nameSome(names []string) string {
	const mostNamed = 10
	named := slices.Compact(slices.Sorted(slices.Values(names)))
	named = named[:min(len(named), mostNamed)]
	if more := len(names) - len(named); more > 0 {
		named = append(named, fmt.Sprint(more, " more"))
	}
	return english.WordSeries(named, "and")
}
