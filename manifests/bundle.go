// Package manifests opens bundles, reads their names and manifests, and puts
// their files in order. An entry's name is only ever a key: it never becomes a
// path on disk.
package manifests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Limits bound what a bundle may ask of the machine.
type Limits struct {
	Entries      int
	ExpandedSize int64 // of all entries together, in bytes
	Ratio        int   // of expanded to compressed size
}

// MaxFiles is the most files that a bundle may have to put in order.
const MaxFiles = 1000

// Bundle is a zip or jar archive, a folder, or a single XML file.
type Bundle struct {
	Name string
	// SHA256 is set by Verify.
	SHA256 string
	// StoreID and BatchID come from the name, else from the manifest. They may be "".
	StoreID, BatchID string
	// Files are the manifest's files in its order, then other XML files by name.
	Files    []File
	Warnings []string

	entries *directory
	archive *os.File // nil for a folder or a single file
}

// File is a file of a bundle that may be a feed.
type File struct {
	Name string
	Size int64
	// After names the files of the bundle that the manifest puts before it.
	After []string
}

// entry is anything in a bundle that has content.
type entry struct {
	name string
	size int64
	open func() (io.ReadCloser, error)
}

// Name returns the name that the bundle at a path goes by.
func Name(file string) string {
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	return strings.ToValidUTF8(filepath.Base(file), "?")
}

// Open reads a bundle's directory and manifest.
func Open(file string, limits Limits) (*Bundle, error) { return OpenAs(file, Name(file), limits) }

// OpenAs is Open for a bundle that has been renamed since it came.
func OpenAs(file, name string, limits Limits) (_ *Bundle, err error) {
	info, err := os.Stat(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or folder %s", file)
	} else if err != nil {
		return nil, err
	}
	b := &Bundle{Name: name}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	var entries []entry
	single := !info.IsDir() && isXML(file)
	switch {
	case info.IsDir():
		entries, err = folderEntries(file, limits)
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a file or a folder", file)
	case single:
		entries = []entry{fileEntry(b.Name, file, info)}
	default:
		if b.archive, err = os.Open(file); err == nil {
			entries, err = archiveEntries(b.archive, info.Size(), limits)
		}
	}
	if err == nil {
		b.entries, err = newDirectory(entries, limits)
	}
	if err == nil {
		err = b.list(single)
	}
	return b, err
}

// list settles the store, the batch and the files.
func (b *Bundle) list(single bool) error {
	m, err := b.entries.manifest()
	if err != nil {
		return err
	}
	b.StoreID, b.BatchID = m.storeID, m.batchID
	if store, batch, ok := parseName(b.Name); ok {
		if m.storeID != "" && !strings.EqualFold(strings.TrimLeft(m.storeID, "0"), strings.TrimLeft(store, "0")) {
			b.warn("the bundle's name says store %s and its manifest says %s; the name counts", store, m.storeID)
		}
		b.StoreID, b.BatchID = store, batch
	}

	listed := map[string]int{}
	for _, line := range m.files {
		e, ok := b.entries.find(line.name)
		if !ok {
			return fmt.Errorf("line %d of the manifest lists %q, which is not in the bundle; add the file, or take it off the manifest", line.number, line.name)
		}
		if _, again := listed[e.name]; !again && !isImage(e.name) {
			listed[e.name] = len(b.Files)
			b.Files = append(b.Files, File{Name: e.name, Size: e.size})
		}
	}
	var unlisted []string
	for _, e := range b.entries.all {
		if _, ok := listed[e.name]; !ok && isXML(e.name) {
			unlisted = append(unlisted, e.name)
		}
	}
	if len(b.Files)+len(unlisted) > MaxFiles {
		return fmt.Errorf("the bundle has more than the limit of %d XML files; split it", MaxFiles)
	}
	slices.SortStableFunc(unlisted, func(a, b string) int { return strings.Compare(countingOrder(a), countingOrder(b)) })
	for _, name := range unlisted {
		e, _ := b.entries.find(name)
		listed[name], b.Files = len(b.Files), append(b.Files, File{Name: name, Size: e.size})
	}
	for _, line := range m.files {
		b.addDependencies(line, listed)
	}

	switch {
	case len(b.Files) == 0:
		return errors.New("the bundle holds no XML file; check what was packed (an archive inside it is not opened)")
	case single:
	case !m.found:
		b.warn("the bundle has no manifest, so its files run in the order of their types")
	case len(unlisted) > 0:
		b.warn("the manifest does not list %s; unlisted files run in the order of their types", few(unlisted))
	}
	return nil
}

func (b *Bundle) addDependencies(line fileLine, files map[string]int) {
	e, _ := b.entries.find(line.name)
	at, isFile := files[e.name]
	for _, name := range line.after {
		before, _ := b.entries.find(name)
		if _, ok := files[before.name]; !ok {
			b.warn("%s depends on %s, which is not in the bundle", e.name, name)
		} else if isFile {
			b.Files[at].After = append(b.Files[at].After, before.name)
		}
	}
}

var digits = regexp.MustCompile(`[0-9]+`)

// countingOrder sorts Item_2.xml before Item_10.xml.
func countingOrder(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}

func few(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (b *Bundle) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

func isXML(name string) bool { return strings.EqualFold(path.Ext(name), ".xml") }

func isImage(name string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif"}, strings.ToLower(path.Ext(name)))
}

// ErrNoEntry reports that a bundle has no entry with a name.
var ErrNoEntry = errors.New("not in the bundle")

// Open opens the entry that a manifest or a feed means by name, and returns its
// size. Reading it ends with ctx.
func (b *Bundle) Open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	e, ok := b.entries.find(name)
	if !ok {
		return nil, 0, ErrNoEntry
	}
	content, err := e.open()
	if err != nil {
		return nil, 0, err
	}
	return stoppable{ctx, content}, e.size, nil
}

type stoppable struct {
	ctx context.Context
	io.ReadCloser
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.ReadCloser.Read(p)
}

// Close releases the bundle.
func (b *Bundle) Close() {
	if b.archive != nil {
		_ = b.archive.Close() // it was only read
	}
}
