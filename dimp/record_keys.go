package dimp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// Records are known again by their keys. Those are found by reading a file a second
// time, so a clean import pays nothing for them while nothing is lacking.

// listLacks lists the lacking records of an import, and of earlier imports' files of some types.
func (r *run) listLacks(ctx, dbCtx context.Context, tx pgx.Tx, importID int32, types []string) error {
	unlisted, err := lack.FindUnlisted(dbCtx, tx, importID, types)
	if err != nil {
		return err
	}
	for _, u := range unlisted {
		if err := r.listLack(ctx, dbCtx, tx, u); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) listLack(ctx, dbCtx context.Context, tx pgx.Tx, u lack.Unlisted) error {
	logged, err := importlog.ImportByID(dbCtx, tx, u.ImportID)
	if err != nil {
		return err
	}
	b := r.bundle
	if u.ImportID != r.result.ID {
		b = r.openKeptCopy(ctx, logged)
		if b == nil {
			return u.GiveUp(dbCtx, tx)
		}
		defer b.Close()
	}
	f, s := logged.File(u.Name), b.sourceNamed(u.Name)
	if f == nil || s == nil {
		return u.GiveUp(dbCtx, tx)
	}
	records := b.readRecordKeys(ctx, s, nil)
	defer records.close()
	return u.List(dbCtx, tx, f, records.source())
}

// openKeptCopy opens an earlier import's bundle where it is held, archived or was first read.
// It returns nil if none of those has the same bytes.
func (r *run) openKeptCopy(ctx context.Context, i *Result) *bundle {
	options := r.options
	options.StoreID = i.Reading.StoreID
	options.Sheets = sheetfeed.FromLog(i.Reading.Sheets)
	for _, path := range []string{options.heldPath(i), i.Archive, i.Source} {
		if path == "" {
			continue
		}
		b, err := openChecked(ctx, path, options, &Result{Bundle: i.Bundle}, (*manifests.Bundle).Digest)
		if err != nil {
			continue
		}
		// The held copy of a folder is an archive, with another digest.
		if b.SHA256 == i.SHA256 || path == options.heldPath(i) {
			return b
		}
		b.Close()
	}
	return nil
}

// sourceNamed returns the feed with a name, or nil.
func (b *bundle) sourceNamed(name string) *source {
	for _, t := range b.tasks {
		for _, s := range t.sources {
			if s.Name == name && s.skip == "" {
				return s
			}
		}
	}
	return nil
}

// keyReader reads a file for the keys of its records, valid or not.
type keyReader struct {
	file      *source
	sha256    string // of its bundle
	reader    *fileReader
	err       error // why the file cannot be opened
	position  int
	skippedAt []int32 // in order
}

// readRecordKeys starts to read a file. skippedAt has the positions of the records that its import skipped.
func (b *bundle) readRecordKeys(ctx context.Context, s *source, skippedAt []int32) *keyReader {
	slices.Sort(skippedAt)
	k := &keyReader{file: s, sha256: b.SHA256, skippedAt: skippedAt, err: s.fault}
	if k.err == nil {
		k.reader, k.err = b.read(ctx, s, nil, true)
	}
	return k
}

func (k *keyReader) close() {
	if k.reader != nil {
		k.reader.close()
	}
}

func (k *keyReader) source() lack.Source {
	source := lack.Source{OriginSHA256: k.sha256, OriginName: k.file.Name, Size: k.file.Size, Next: k.next}
	if m := k.file.mended; m != nil {
		source.OriginSHA256, source.OriginName = m.bundleSHA256, strings.ToValidUTF8(strings.ReplaceAll(m.name, "\x00", ""), "?")
	}
	return source
}

func (k *keyReader) next() (lack.Record, error) {
	if k.err != nil {
		return lack.Record{}, k.err
	}
	record, err := k.reader.Next()
	for err == nil && record.Source == nil { // a fault between records
		record, err = k.reader.Next()
	}
	if err != nil {
		return lack.Record{}, err
	}
	k.position++
	element := record.Source.Element
	if k.file.sheet != nil {
		record.Key = "" // a price's is its item, for people. Its element has the event's
	}
	found := lack.Record{Key: digestOfKey(record), Change: shortKey(element.Attribute("ChangeType")), FirstPlace: k.position}
	_, found.Skipped = slices.BinarySearch(k.skippedAt, int32(k.position))
	if k.file.mended != nil {
		found.FirstPlace = k.file.mended.markAbove(element.Line).position
	}
	return found, nil
}

// keyParts has, for the elements whose Key is only the start of their key, the attributes or children with the rest.
var keyParts = map[string][]string{
	"pricepromotion":     {"PromoCompID", "PromoCompDetlID"},
	"discountrule":       {"PromoCompID", "PromoCompDetlID"},
	"taxgrouprule":       {"TaxAuthorityID", "TaxTypeID"},
	"geotaxjurisdiction": {"PostalCode"},
	"exchangerate":       {"EffectiveDate"},
}

// digestOfKey is the same for two records that are about the same thing.
func digestOfKey(record *translators.Record) int64 {
	element := record.Source.Element
	// An element whose name is in the wrong case has no Key. A BusinessCustomer is a Customer.
	name := strings.TrimPrefix(strings.ToLower(element.Name), "business")
	key := name + "\x00" + strings.TrimSpace(cmp.Or(record.Key, element.Attribute("ID")))
	for _, part := range keyParts[name] {
		key += "\x00" + strings.TrimSpace(valueNamed(element, part))
	}
	digest := sha256.Sum256([]byte(key))
	return int64(binary.BigEndian.Uint64(digest[:]))
}

// valueNamed returns an attribute of an element, or else a child's text or attribute.
func valueNamed(element *xsd.Element, name string) string {
	value := element.Attribute(name)
	for _, child := range element.Children {
		if child.Name == name {
			return child.Text
		}
		value = cmp.Or(value, child.Attribute(name))
	}
	return value
}
