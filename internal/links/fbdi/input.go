package fbdi

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/ziplimit"
)

// input is one CSV file: an entry of a source, or a journal that is made here.
type input struct {
	name string
	open func() (io.ReadCloser, error)
}

// fileFault returns a fault of a whole source or input.
func fileFault(file, format string, args ...any) error {
	return (&sheet.Sheet{File: file}).Errorf(0, format, args...)
}

// zipInputs lists a source's CSV files, and checks the source against the limits.
func (l *Link) zipInputs(name string, file io.ReaderAt, size int64) ([]input, error) {
	limits := ziplimit.Limits{Entries: l.MaxEntries, ExpandedSize: l.MaxExpandedSize, Ratio: ziplimit.DefaultRatio}
	if limits.Entries <= 0 {
		limits.Entries = math.MaxInt
	}
	entries, err := limits.Open(file, size)
	if err != nil {
		return nil, zipFault(name, err)
	}
	var csvEntries []*zip.File
	var inputs []input
	for _, entry := range entries {
		if entry.FileInfo().IsDir() || isMacMetadata(entry.Name) {
			continue
		}
		if !strings.EqualFold(path.Ext(entry.Name), ".csv") {
			return nil, fileFault(name, "its entry %q is not a .csv file; rename or remove it", entry.Name)
		}
		csvEntries = append(csvEntries, entry)
		inputs = append(inputs, input{name: storable(entry.Name), open: entry.Open})
	}
	if len(inputs) == 0 {
		return nil, fileFault(name, "it holds no CSV file")
	}
	if err := limits.Check(csvEntries, size); err != nil {
		return nil, zipFault(name, err)
	}
	return inputs, nil
}

// zipFault words an error of package ziplimit, naming the setting that would let the source in.
func zipFault(name string, err error) error {
	if tooMany, ok := errors.AsType[*ziplimit.EntriesError](err); ok {
		if tooMany.Entries == 0 {
			return fileFault(name, "it has too many entries to count, and fbdi_max_entries is %d", tooMany.Limit)
		}
		return fileFault(name, "it has %d entries, and fbdi_max_entries is %d", tooMany.Entries, tooMany.Limit)
	}
	if _, ok := errors.AsType[*ziplimit.SizeError](err); ok {
		return fileFault(name, "it expands to more than fbdi_max_expanded_size")
	}
	if _, ok := errors.AsType[*ziplimit.RatioError](err); ok {
		return fileFault(name, "%v", err)
	}
	return fileFault(name, "it is not a whole zip file: %v", err)
}

func isMacMetadata(name string) bool {
	return strings.HasPrefix(name, "__MACOSX/") || path.Base(name) == ".DS_Store"
}

// storable replaces what PostgreSQL would refuse in a text.
func storable(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", "?"), "?")
}

// convert writes the input's FBDI lines.
func (in input) convert(ctx context.Context, l *layout, to io.Writer) (*conversion, error) {
	c, err := in.convertBy(ctx, l, to)
	if !errors.Is(err, sheet.ErrNoHeader) {
		return c, err
	}
	c, secondErr := in.convertBy(ctx, l.laidOut, to)
	if errors.Is(secondErr, errNotLaidOut) {
		return nil, err
	}
	return c, secondErr
}

func (in input) convertBy(ctx context.Context, l *layout, to io.Writer) (*conversion, error) {
	from, err := in.open()
	if err != nil {
		return nil, in.unzipFault(err)
	}
	defer from.Close()
	buffered := bufio.NewWriterSize(to, 256<<10)
	c, err := l.convert(ctx, in.name, inputReader{in, from}, buffered)
	if err != nil {
		return nil, err
	}
	return c, buffered.Flush()
}

func (in input) unzipFault(err error) error {
	return fileFault(in.name, "it cannot be unzipped: %v", err)
}

// inputReader reports a failure to read as the input's fault, since it means that the zip is damaged.
type inputReader struct {
	input   input
	content io.Reader
}

func (r inputReader) Read(to []byte) (int, error) {
	n, err := r.content.Read(to)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it bare
		return n, r.input.unzipFault(err)
	}
	return n, err
}
