package fbdi

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"github.com/dimp/dimp/internal/sheet"
)

// input is one CSV file.
type input struct {
	name string
	open func() (io.ReadCloser, error)
}

func fault(file, format string, args ...any) error {
	return (&sheet.Sheet{File: file}).Errorf(0, format, args...)
}

// inputs lists a source's CSV files. The reader holds each to the size that it declares.
func (l *Link) inputs(name string, file io.ReaderAt, size int64) (all []input, _ error) {
	source, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fault(name, "it is not a whole zip file: %v", err)
	} else if l.MaxEntries > 0 && len(source.File) > l.MaxEntries {
		return nil, fault(name, "it has %d entries, and fbdi_max_entries is %d", len(source.File), l.MaxEntries)
	}
	room := uint64(l.MaxExpandedSize)
	for _, entry := range source.File {
		switch {
		case entry.FileInfo().IsDir() || strings.HasPrefix(entry.Name, "__MACOSX/") || path.Base(entry.Name) == ".DS_Store":
			continue
		case !strings.EqualFold(path.Ext(entry.Name), ".csv"):
			return nil, fault(name, "its entry %q is not a .csv file; rename or remove it", entry.Name)
		case entry.UncompressedSize64 > room:
			return nil, fault(name, "it expands to more than fbdi_max_expanded_size")
		}
		room -= entry.UncompressedSize64
		all = append(all, input{strings.ToValidUTF8(strings.ReplaceAll(entry.Name, "\x00", "?"), "?"), entry.Open})
	}
	if all == nil {
		return nil, fault(name, "it holds no CSV file")
	}
	return all, nil
}

// damaged makes a failure to read an entry the source's fault.
type damaged struct {
	io.Reader
	name string
}

func (d damaged) Read(to []byte) (int, error) {
	n, err := d.Reader.Read(to)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it bare
		err = fault(d.name, "it cannot be unzipped: %v", err)
	}
	return n, err
}

func (in input) convert(ctx context.Context, l *layout, to io.Writer) (*conversion, error) {
	from, err := in.open()
	if err != nil {
		return nil, fault(in.name, "it cannot be unzipped: %v", err)
	}
	defer from.Close()
	buffered := bufio.NewWriterSize(to, 256<<10)
	c, err := l.convert(ctx, in.name, damaged{from, in.name}, buffered)
	if err != nil {
		return nil, err
	}
	return c, buffered.Flush()
}

// pack writes a run's packages and then its list file into the work folder.
func (w *work) pack(ctx context.Context, r *Run, inputs []input) error {
	each := 1
	if w.OneZip {
		each = len(inputs)
	}
	stem, list := w.layout.Name+"_"+r.stamp(), ""
	for some := range slices.Chunk(inputs, each) {
		name := fmt.Sprintf("%s_%d.zip", stem, len(r.Files)+1)
		file, err := os.Create(filepath.Join(w.dir, name))
		if err != nil {
			return err
		}
		entries, err := w.writePackage(ctx, r, file, some)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		for _, entry := range entries {
			list += name + "/" + entry + "\n"
		}
		r.Files = append(r.Files, name)
	}
	r.Files = append(r.Files, stem+".lst")
	return os.WriteFile(filepath.Join(w.dir, stem+".lst"), []byte(list), 0o600)
}

func (w *work) writePackage(ctx context.Context, r *Run, to io.Writer, inputs []input) (entries []string, _ error) {
	t, archive := w.layout, zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 2) })
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	}
	var jobs []string
	for i, in := range inputs {
		name := t.Name + ".csv"
		if i > 0 {
			name = fmt.Sprintf("%s_%d.csv", t.Name, i+1)
		}
		entry, err := create(name)
		if err != nil {
			return nil, err
		}
		c, err := in.convert(ctx, t, entry)
		if err != nil {
			return nil, err
		}
		entries, r.Lines = append(entries, name), r.Lines+c.lines
		for _, parameters := range c.jobs {
			if job := t.Package + "," + t.Job + "," + t.Name + parameters + "\n"; !slices.Contains(jobs, job) {
				jobs = append(jobs, job)
			}
		}
	}
	entry, err := create(t.Name + ".properties")
	if err == nil {
		_, err = io.WriteString(entry, strings.Join(jobs, ""))
	}
	return entries, errors.Join(err, archive.Close())
}
