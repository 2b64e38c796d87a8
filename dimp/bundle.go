package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// bundle is an open bundle whose files have been identified and put in order.
type bundle struct {
	*manifests.Bundle
	path    string
	options Options
	setting translators.Setting
	images  images
	schemas map[string]*xsd.Schema // by root element
	tasks   []*task
}

// source is one file of a bundle.
type source struct {
	manifests.File
	feed   *translators.Feed // nil if it is of no import type
	header dto.Header
	sheet  *sheetfeed.Feed // set if it is a sheet whose header can be read
	mended *mendedFile     // set if it is the rejects of another file
	// erased is nil unless the file has people, and somebody has been erased.
	erased *erasedPeople
	// skip, if set, says why the file is left out on purpose.
	skip string
	// fault, if set, says why the file cannot be read.
	fault error
}

func (s *source) method() dto.Method {
	if s.feed != nil && s.feed.Amends() {
		return dto.DeltaIncremental
	}
	return s.header.Method
}

// openBundle opens a bundle and verifies it. Whatever it returns, it leaves in
// result what it has learnt of the bundle.
func openBundle(ctx context.Context, path string, options Options, result *Result) (*bundle, error) {
	return openChecked(ctx, path, options, result, (*manifests.Bundle).Verify)
}

// openChecked is openBundle with another check than Verify, or none.
func openChecked(ctx context.Context, path string, options Options, result *Result,
	check func(*manifests.Bundle, context.Context) error,
) (_ *bundle, err error) {
	archive, err := manifests.OpenAs(path, result.Bundle, options.Limits.ofBundle())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			archive.Close()
		}
	}()
	if check != nil {
		if err := check(archive, ctx); err != nil {
			return nil, err
		}
	}
	archive.StoreID = dto.StoreID(archive.StoreID)
	result.SHA256, result.StoreID, result.BatchID = archive.SHA256, archive.StoreID, archive.BatchID
	if ours := options.StoreID; isOneStore(ours) && isOneStore(archive.StoreID) && ours != archive.StoreID {
		return nil, fmt.Errorf("the bundle is for store %s, and this is store %s; have this store's bundle sent, or correct store_id",
			archive.StoreID, ours)
	}

	b := &bundle{Bundle: archive, path: path, options: options, schemas: map[string]*xsd.Schema{}}
	b.images = images{ctx: ctx, bundle: archive, largest: options.Limits.ImageSize}
	b.setting = translators.Setting{
		StoreID: cmp.Or(archive.StoreID, options.StoreID, dto.AllStores),
		Locale:  options.Locale, TimeZone: options.TimeZone, Image: b.images.digest,
	}
	sources := make([]*source, len(archive.Files))
	for i, file := range archive.Files {
		if sources[i], err = b.identify(ctx, file); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(sources, func(s *source) bool { return s.feed != nil }) {
		return nil, errors.New("the bundle has no feed in it: no file's name or root element is that of an import type; " +
			"check what was packed")
	}
	if err := b.schedule(sources); err != nil {
		return nil, err
	}
	b.setSheetDefaults(options.Sheets)
	for _, warning := range b.Warnings {
		options.warn(&result.Messages, Message{Message: warning})
	}
	return b, nil
}

func isOneStore(id string) bool { return id != "" && id != dto.AllStores }

// identify finds a file's import type and reads its header.
func (b *bundle) identify(ctx context.Context, file manifests.File) (*source, error) {
	s := &source{File: file, feed: translators.ByName(file.Name)}
	if sheet.IsSheet(file.Name) {
		b.identifySheet(ctx, s)
		if s.sheet == nil {
			return s, ctx.Err()
		}
	} else if s.feed == nil {
		content, _, err := b.Open(ctx, file.Name)
		if err != nil {
			return nil, err
		}
		root, _ := xsd.RootName(content) // a file that is not XML has no import type either
		_ = content.Close()
		s.feed = translators.ByRoot(root)
		if s.feed == nil {
			s.skip = fmt.Sprintf("%s was skipped: neither its name nor its root element is that of an import type", file.Name)
			return s, ctx.Err()
		}
	}
	if b.options.Central && s.feed.Type == dto.PricingType {
		s.skip = fmt.Sprintf("%s was skipped: a central office does not import Pricing", file.Name)
		return s, nil
	}
	if err := b.loadSchema(s.feed); err != nil {
		return nil, err
	}
	s.header, s.fault = b.readHeader(ctx, s)
	if s.fault != nil {
		return s, ctx.Err()
	}
	if s.method() != dto.KillAndFill && (s.sheet == nil || s.sheet.IsRejects) {
		s.mended, s.fault = b.readMarks(ctx, s)
	}
	if b.options.Central && s.method() == dto.KillAndFill && isOneStore(b.StoreID) {
		s.fault = fmt.Errorf("a Kill And Fill from the bundle of store %s would erase every other store's data in a central office; "+
			"send it in a CORP bundle", b.StoreID)
	}
	return s, nil
}

func (b *bundle) readHeader(ctx context.Context, s *source) (dto.Header, error) {
	if s.sheet != nil {
		return dto.Header{Method: s.sheet.Method}, nil
	}
	reader, err := b.read(ctx, s, nil, false)
	if err != nil {
		return dto.Header{}, err
	}
	defer reader.close()
	return reader.Header, nil
}

func (b *bundle) loadSchema(feed *translators.Feed) (err error) {
	if b.schemas[feed.Root] != nil {
		return nil
	}
	if dir := b.options.XSDDir; dir != "" {
		b.schemas[feed.Root], err = xsd.Load(os.DirFS(dir), feed.Root)
		if err == nil {
			return nil
		}
		if !errors.Is(err, xsd.ErrNoSchema) {
			return fmt.Errorf("xsd_dir %s: %w", dir, err)
		}
		b.Warnings = append(b.Warnings, fmt.Sprintf("no schema in xsd_dir declares %s, so dimp's own was used", feed.Root))
	}
	b.schemas[feed.Root], err = xsd.Load(xsd.Files(), feed.Root)
	return err
}

// fileReader is a file being read.
type fileReader struct {
	*translators.Reader
	content io.Closer
	sheet   *sheetfeed.Stream // nil for an XML file
	atEnd   bool
}

// openXML opens a file's XML, which for a sheet is made as it is read.
func (b *bundle) openXML(ctx context.Context, s *source) (io.ReadCloser, error) {
	if s.sheet != nil {
		return s.sheet.Stream(), nil
	}
	content, _, err := b.Open(ctx, s.Name)
	return content, err
}

// read opens a file. memory may be nil. If all of the file is to be read, it is
// inflated on another core.
func (b *bundle) read(ctx context.Context, s *source, memory *span.Memory, all bool) (*fileReader, error) {
	if s.Size == 0 {
		return nil, errors.New("the file is empty; have it sent again, or take it out of the bundle")
	}
	content, err := b.openXML(ctx, s)
	if err != nil {
		return nil, err
	}
	stream, isSheet := content.(*sheetfeed.Stream)
	const large = 4 << 20
	if all && s.Size > large && !isSheet {
		content = files.ReadAhead(content)
	}
	setting := b.setting
	setting.Memory = memory
	reader, err := s.feed.NewReader(content, b.schemas[s.feed.Root], setting, b.options.Limits.RecordSize)
	if err != nil {
		_ = content.Close()
		return nil, err
	}
	return &fileReader{Reader: reader, content: content, sheet: stream}, nil
}

// Next returns the next record, or io.EOF after the last.
func (r *fileReader) Next() (*translators.Record, error) {
	if r.sheet == nil {
		return r.Reader.Next()
	}
	if warnings := r.sheet.Warnings(); warnings != nil {
		return &translators.Record{Problems: warnings}, nil
	}
	if r.atEnd {
		return nil, io.EOF
	}
	record, err := r.Reader.Next()
	if errors.Is(err, io.EOF) { // the last rows may have left a warning
		r.atEnd = true
		return r.Next()
	}
	if err == nil {
		r.sheet.Complete(record)
	}
	return record, err
}

func (r *fileReader) close() {
	r.Close()
	_ = r.content.Close() // it was only read
}

// size is the bytes of XML in the bundle.
func (b *bundle) size() (total int64) {
	for _, f := range b.Files {
		total += f.Size
	}
	return total
}

func (b *bundle) hasFill(typ dto.Type) bool {
	return slices.ContainsFunc(b.tasks, func(t *task) bool { return t.fill && t.typ == typ })
}
