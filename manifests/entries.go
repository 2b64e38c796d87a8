package manifests

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"

	"github.com/dimp/dimp/internal/ziplimit"
)

// isLitter reports what Windows, macOS and tools leave in a folder unasked.
func isLitter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		hidden := strings.HasPrefix(part, ".") && part != "." && part != ".."
		if hidden || part == "__MACOSX" || strings.HasPrefix(part, "~$") {
			return true
		}
	}
	base := strings.ToLower(path.Base(name))
	return base == "thumbs.db" || base == "desktop.ini"
}

func tooManyEntries(limits Limits) error {
	return fmt.Errorf("the bundle has more than the limit of %d entries; split it, or raise max_entries", limits.Entries)
}

func fileEntry(name, file string, info fs.FileInfo) entry {
	return entry{name, info.Size(), func() (io.ReadCloser, error) { return os.Open(file) }}
}

func folderEntries(folder string, limits Limits) (entries []entry, err error) {
	files := os.DirFS(folder)
	err = fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && isLitter(name):
			return fs.SkipDir
		case d.IsDir() || isLitter(name):
			return nil
		case len(entries) == limits.Entries:
			return tooManyEntries(limits)
		}
		info, err := fs.Stat(files, name)
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			entries = append(entries, fileEntry(name, filepath.Join(folder, name), info))
		}
		return nil
	})
	return entries, err
}

// archiveEntries lists the files of a zip or jar, without its folders and litter.
func archiveEntries(file io.ReaderAt, size int64, limits Limits) ([]entry, error) {
	zipLimits := ziplimit.Limits{Entries: limits.Entries, ExpandedSize: limits.ExpandedSize, Ratio: limits.Ratio}
	all, err := zipLimits.Open(file, size)
	if _, tooMany := errors.AsType[*ziplimit.EntriesError](err); tooMany {
		return nil, tooManyEntries(limits)
	}
	if err != nil {
		return nil, errors.New("the bundle is not a whole zip or jar archive; " +
			"if it is still arriving, wait, else have it sent again (a single feed must be named .xml, .csv or .xlsx)")
	}

	var entries []entry
	var wanted []*zip.File
	for _, f := range all {
		name := entryName(f)
		if strings.HasSuffix(name, "/") || isLitter(name) {
			continue
		}
		if err := checkReadable(name, f); err != nil {
			return nil, err
		}
		const largestSize = 1 << 62 // so that a declared size cannot turn negative
		wanted = append(wanted, f)
		entries = append(entries, entry{path.Clean("/" + name)[1:], int64(min(f.UncompressedSize64, largestSize)), f.Open})
	}
	// Too large a size is left to newDirectory, which refuses it in folders too.
	err = zipLimits.Check(wanted, size)
	if excess, found := errors.AsType[*ziplimit.RatioError](err); found {
		return nil, fmt.Errorf("the bundle expands to %.0f times its size, and the limit is %d; "+
			"check it, or raise max_expansion_ratio", excess.Ratio, excess.Limit)
	}
	return entries, nil
}

// entryName returns an entry's name in UTF-8, with forward slashes.
func entryName(f *zip.File) string {
	name := f.Name
	if !utf8.ValidString(name) { // then it is in the zip format's first encoding
		name, _ = charmap.CodePage437.NewDecoder().String(name)
	}
	name = strings.ReplaceAll(name, `\`, "/")
	return strings.ReplaceAll(name, "\x00", "?")
}

// checkReadable refuses an entry that is encrypted, or compressed in a way that dimp cannot read.
func checkReadable(name string, f *zip.File) error {
	const encrypted = 1 // a bit of the flags
	const deflate64 = 9 // a method
	switch {
	case f.Flags&encrypted != 0:
		return fmt.Errorf("%s in the bundle is encrypted; pack the bundle again with no password", name)
	case f.Method == deflate64:
		return fmt.Errorf("%s in the bundle is compressed with Deflate64, as Windows Explorer does with large files; "+
			"pack the bundle again with dimp pack, jar or 7-Zip's Deflate", name)
	case f.Method != zip.Store && f.Method != zip.Deflate:
		return fmt.Errorf("%s in the bundle is compressed with method %d, which dimp cannot read; "+
			"pack the bundle again with Deflate", name, f.Method)
	}
	return nil
}
