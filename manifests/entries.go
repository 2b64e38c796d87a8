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
)

// isLitter reports what Windows, macOS and tools leave in a folder unasked.
func isLitter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "__MACOSX" || strings.HasPrefix(part, ".") && part != "." && part != ".." || strings.HasPrefix(part, "~$") {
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
		if err == nil && info.Mode().IsRegular() {
			entries = append(entries, fileEntry(name, filepath.Join(folder, name), info))
		}
		return err
	})
	return entries, err
}

// rationed stops a huge directory from being read into memory just to be counted.
type rationed struct {
	io.ReaderAt
	left   int64
	lifted bool
}

var errRationSpent = errors.New("the archive's directory is too large")

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if !r.lifted {
		if r.left -= int64(len(p)); r.left < 0 {
			return 0, errRationSpent
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func archiveEntries(file io.ReaderAt, size int64, limits Limits) ([]entry, error) {
	const bytesPerEntry, slack = 512, 1 << 20
	source := &rationed{ReaderAt: file, left: int64(limits.Entries)*bytesPerEntry + slack}
	archive, err := zip.NewReader(source, size)
	source.lifted = true
	switch {
	case errors.Is(err, errRationSpent) || archive != nil && len(archive.File) > limits.Entries:
		return nil, tooManyEntries(limits)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // names never become paths
		return nil, errors.New("the bundle is not a whole zip or jar archive; if it is still arriving, wait, else have it sent again (a single feed must be named .xml)")
	}

	var entries []entry
	var expanded float64
	for _, f := range archive.File {
		name := f.Name
		if !utf8.ValidString(name) { // then it is in the zip format's first encoding
			name, _ = charmap.CodePage437.NewDecoder().String(name)
		}
		name = strings.ReplaceAll(strings.ReplaceAll(name, `\`, "/"), "\x00", "?")
		if strings.HasSuffix(name, "/") || isLitter(name) {
			continue
		}
		if err := readable(name, f); err != nil {
			return nil, err
		}
		expanded += float64(f.UncompressedSize64)
		entries = append(entries, entry{path.Clean("/" + name)[1:], int64(min(f.UncompressedSize64, 1<<62)), f.Open})
	}
	// The zip reader holds each entry to its declared size. A small bundle is
	// harmless at any ratio.
	const harmless = 16 << 20
	if expanded > harmless && expanded <= float64(limits.ExpandedSize) && expanded > float64(size)*float64(limits.Ratio) {
		return nil, fmt.Errorf("the bundle expands to %.0f times its size, and the limit is %d; check it, or raise max_expansion_ratio", expanded/float64(size), limits.Ratio)
	}
	return entries, nil
}

func readable(name string, f *zip.File) error {
	const encrypted, deflate64 = 1, 9
	switch {
	case f.Flags&encrypted != 0:
		return fmt.Errorf("%s in the bundle is encrypted; pack the bundle again with no password", name)
	case f.Method == deflate64:
		return fmt.Errorf("%s in the bundle is compressed with Deflate64, as Windows Explorer does with large files; pack the bundle again with dimp pack, jar or 7-Zip's Deflate", name)
	case f.Method != zip.Store && f.Method != zip.Deflate:
		return fmt.Errorf("%s in the bundle is compressed with method %d, which dimp cannot read; pack the bundle again with Deflate, as dimp pack and jar do", name, f.Method)
	}
	return nil
}
