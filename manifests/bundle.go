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
	"sync"

	"github.com/dimp/dimp/internal/sheet"
)

// Limits bound what a bundle may ask of the machine.
type Limits struct {
	Entries      int
	ExpandedSize int64 // of all entries together, in bytes
	Ratio        int   // of expanded to compressed size
}

// MaxFiles is the most files that a bundle may have to put in order.
const MaxFiles = 1000

// Bundle is a zip or jar archive, a folder, or a single feed: an XML file or a sheet.
type Bundle struct {
	Name string
	// SHA256 is set by Digest and Verify.
	SHA256 string
	// StoreID and BatchID come from the name, else from the manifest. They may be "".
	StoreID, BatchID string
	// Files are the manifest's files in its order, then other feeds by name.
	Files    []File
	Warnings []string

	entries *directory
	archive *os.File // nil for a folder or a single file
	// verified has the names of the entries that have been read to their end.
	verified *sync.Map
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
func OpenAs(file, name string, limits Limits) (*Bundle, error) {
	info, err := os.Stat(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no file or folder %s", file)
	}
	if err != nil {
		return nil, err
	}
	b := &Bundle{Name: name, verified: &sync.Map{}}
	err = b.load(file, info, limits)
	if err != nil {
		b.Close()
	}
	return b, err
}

// load reads the bundle's directory and manifest, and settles its store, batch and files.
func (b *Bundle) load(file string, info os.FileInfo, limits Limits) error {
	entries, err := b.readEntries(file, info, limits)
	if err != nil {
		return err
	}
	b.entries, err = newDirectory(entries, limits)
	if err != nil {
		return err
	}
	m, err := b.entries.manifest()
	if err != nil {
		return err
	}
	b.setStoreAndBatch(m)
	singleFile := !info.IsDir() && isFeed(file)
	return b.listFiles(m, singleFile)
}

// readEntries lists what a folder, a single feed or an archive holds. An archive stays open.
func (b *Bundle) readEntries(file string, info os.FileInfo, limits Limits) ([]entry, error) {
	switch {
	case info.IsDir():
		return folderEntries(file, limits)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file or a folder", file)
	case isFeed(file):
		return []entry{fileEntry(b.Name, file, info)}, nil
	}
	archive, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	b.archive = archive
	return archiveEntries(archive, info.Size(), limits)
}

// setStoreAndBatch takes them from the bundle's name if that has them, else from the manifest.
func (b *Bundle) setStoreAndBatch(m manifest) {
	store, batch, ok := parseName(b.Name)
	if !ok || sheet.IsSheet(b.Name) { // a person names a sheet, and prices-2031-14.csv is not for store 02031
		store, batch = m.storeID, m.batchID
	}
	if m.storeID != "" && !sameStore(m.storeID, store) {
		b.warn("the bundle's name says store %s and its manifest says %s; the name counts", store, m.storeID)
	}
	b.StoreID = store
	b.BatchID = batch
}

// sameStore ignores letter case and leading zeros.
func sameStore(a, b string) bool {
	return strings.EqualFold(strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0"))
}

// listFiles sets Files: first those that the manifest lists, then the other feeds.
func (b *Bundle) listFiles(m manifest, singleFile bool) error {
	positions := map[string]int{} // in Files, by name
	add := func(e entry) {
		positions[e.name] = len(b.Files)
		b.Files = append(b.Files, File{Name: e.name, Size: e.size})
	}
	for _, line := range m.files {
		e, ok := b.entries.find(line.name)
		if !ok {
			return fmt.Errorf("line %d of the manifest lists %q, which is not in the bundle; "+
				"add the file, or take it off the manifest", line.number, line.name)
		}
		_, added := positions[e.name]
		if !added && !isImage(e.name) {
			add(e)
		}
	}
	unlisted := b.feedNamesExcept(positions)
	if len(b.Files)+len(unlisted) > MaxFiles {
		return fmt.Errorf("the bundle has more than the limit of %d XML files; split it", MaxFiles)
	}
	slices.SortStableFunc(unlisted, func(a, b string) int { return strings.Compare(padNumbers(a), padNumbers(b)) })
	for _, name := range unlisted {
		e, _ := b.entries.find(name)
		add(e)
	}
	for _, line := range m.files {
		b.addDependencies(line, positions)
	}

	switch {
	case len(b.Files) == 0:
		return errors.New("the bundle holds no XML file and no sheet; check what was packed (an archive inside it is not opened)")
	case singleFile: // which cannot have a manifest
	case !m.found:
		b.warn("the bundle has no manifest, so its files run in the order of their types")
	case len(unlisted) > 0:
		b.warn("the manifest does not list %s; unlisted files run in the order of their types", firstFew(unlisted))
	}
	return nil
}

func (b *Bundle) feedNamesExcept(listed map[string]int) []string {
	var names []string
	for _, e := range b.entries.all {
		_, isListed := listed[e.name]
		if !isListed && isFeed(e.name) {
			names = append(names, e.name)
		}
	}
	return names
}

// addDependencies sets After for the file on one line of the manifest.
func (b *Bundle) addDependencies(line fileLine, positions map[string]int) {
	e, _ := b.entries.find(line.name)
	position, isFile := positions[e.name] // a listed picture is not among the Files
	for _, name := range line.after {
		before, _ := b.entries.find(name)
		_, present := positions[before.name]
		switch {
		case !present:
			b.warn("%s depends on %s, which is not in the bundle", e.name, name)
		case isFile:
			b.Files[position].After = append(b.Files[position].After, before.name)
		}
	}
}

var digits = regexp.MustCompile(`[0-9]+`)

// padNumbers gives the numbers in a name one width, so that Item_2.xml sorts before Item_10.xml.
func padNumbers(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
}

// firstFew lists names for a message, and only counts those past the fifth.
func firstFew(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (b *Bundle) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

func isFeed(name string) bool {
	return strings.EqualFold(path.Ext(name), ".xml") || sheet.IsSheet(name)
}

func isImage(name string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif"}, strings.ToLower(path.Ext(name)))
}

// ErrNoEntry reports that a bundle has no entry with a name.
var ErrNoEntry = errors.New("not in the bundle")

// Open opens the entry that a manifest or a feed means by name, and returns its
// size. Reads fail once ctx is done.
func (b *Bundle) Open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	e, ok := b.entries.find(name)
	if !ok {
		return nil, 0, ErrNoEntry
	}
	content, err := e.open()
	if err != nil {
		return nil, 0, err
	}
	return stoppable{ctx, verifying{content, e.name, b.verified}}, e.size, nil
}

// stoppable is a reader that fails once its context is done.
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
