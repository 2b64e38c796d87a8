package dimp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/xsd"
)

// The undo of one item splits each file that changed it in two. The item's part gets an entry
// of its own in the log, which is undone like any file. The rest stands under the old entry.

// narrowToItem keeps only the work for the item, and the files that have any.
func (u *undoing) narrowToItem(dbCtx context.Context) (err error) {
	item := u.options.UndoItem
	if !utf8.ValidString(item) || strings.ContainsRune(item, 0) {
		return refuse("%q cannot be an item's ID", item)
	}
	u.work, err = u.work.ForItem(dbCtx, u.tx, item)
	if err != nil {
		return err
	}
	shared, err := u.work.SharedEvents(dbCtx, u.tx)
	if err != nil {
		return err
	}
	if len(shared) > 0 {
		return refuse("import %d changed the terms of %s, which item %q shares with others; undo the whole file",
			u.target.ID, nameSome(shared), item)
	}
	changed, err := u.work.Records(dbCtx, u.tx)
	if err != nil {
		return err
	}
	u.files = slices.DeleteFunc(u.files, func(f *File) bool { return len(changed[f.ID]) == 0 })
	if len(u.files) == 0 {
		return refuse("import %d has no change to item %q that could be undone; give the item's ID, not a barcode", u.target.ID, item)
	}
	return nil
}

func (u *undoing) saveItemParts(dbCtx context.Context) (parts []*File, _ error) {
	for _, f := range u.files {
		part, err := importlog.SaveUndonePart(dbCtx, u.tx, u.target, f, fmt.Sprintf("item %s of %s", u.options.UndoItem, f.Name))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// splitOffItem hands the item's journal to its parts, and notes that the tills lack those.
func (u *undoing) splitOffItem(ctx, dbCtx context.Context, parts []*File) error {
	for i, f := range u.files {
		if err := u.work.SplitOff(dbCtx, u.tx, f.ID, parts[i].ID); err != nil {
			return err
		}
	}
	if u.preview != nil {
		return nil
	}
	kept := u.openAsRead(ctx, u.target)
	if kept != nil {
		defer kept.Close()
	}
	for i, f := range u.files {
		if err := lack.NotePart(dbCtx, u.tx, u.target, parts[i], u.recordsOfItem(ctx, kept, f)); err != nil {
			return err
		}
	}
	return lack.Report(dbCtx, u.tx, u.target.ID)
}

// recordsOfItem returns the records of a file that are about the item, or none if they cannot be known.
func (u *undoing) recordsOfItem(ctx context.Context, kept *bundle, f *File) (records []lack.Record) {
	item := u.options.UndoItem
	isWhole := kept.eachRecord(ctx, f, func(record *sentRecord) {
		element := record.Source.Element
		if namesItem(element, item) {
			records = append(records, lack.Record{Key: digestOfKey(record.Record), Change: shortKey(element.Attribute("ChangeType"))})
		}
	})
	if !isWhole {
		return nil
	}
	return records
}

// namesItem reports whether an element is an item, or lists it.
func namesItem(element *xsd.Element, item string) bool {
	if element.Name == "Item" {
		return strings.TrimSpace(element.Attribute("ID")) == item
	}
	for _, child := range element.Children {
		if namesItem(child, item) {
			return true
		}
	}
	return false
}
