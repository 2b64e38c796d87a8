// Package ziplimit reads compressed files that others have sent, and keeps a
// small file from filling the memory or the disk.
package ziplimit

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zip"
)

// The limits that hold where a reader has no others.
const (
	DefaultEntries      = 100_000
	DefaultExpandedSize = 64 << 30
	DefaultRatio        = 500
)

// harmlessSize is the size up to which Check lets an archive expand at any ratio.
const harmlessSize = 16 << 20

// Limits bound what an archive may ask of the machine. Zero is a limit like any other.
type Limits struct {
	Entries      int
	ExpandedSize int64 // of all entries together, in bytes
	Ratio        int   // of expanded to compressed size
}

// EntriesError reports an archive with too many entries.
type EntriesError struct {
	// Entries is 0 if the archive's directory was too large to be counted.
	Entries, Limit int
}

func (e *EntriesError) Error() string { return fmt.Sprintf("it has more than %d entries", e.Limit) }

// SizeError reports a file that expands to too many bytes.
type SizeError struct{ Limit int64 }

func (e *SizeError) Error() string { return fmt.Sprintf("it expands to more than %d bytes", e.Limit) }

// RatioError reports a file that expands to too many times its own size.
type RatioError struct {
	Ratio float64
	Limit int
}

func (e *RatioError) Error() string {
	return fmt.Sprintf("it expands to more than %d times its size", e.Limit)
}

// Open reads a zip's directory. It fails with an *EntriesError, or with the zip reader's error if the
// file is no whole zip. The caller then picks the entries that it wants, and gives them to Check or
// reads them through a Budget. It must never use an entry's name as a path.
func (l Limits) Open(file io.ReaderAt, size int64) ([]*zip.File, error) {
	const bytesPerEntry, slack = 512, 1 << 20
	entries := min(int64(l.Entries), 1<<40) // so that the product cannot overflow
	source := &directoryReader{ReaderAt: file, left: entries*bytesPerEntry + slack}
	archive, err := zip.NewReader(source, size)
	source.directoryRead = true
	switch {
	case errors.Is(err, errLargeDirectory):
		return nil, &EntriesError{Limit: l.Entries}
	case archive != nil && len(archive.File) > l.Entries:
		return nil, &EntriesError{Entries: len(archive.File), Limit: l.Entries}
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, err
	}
	return archive.File, nil
}

// Check judges entries by the sizes that they declare, to which the zip reader will hold them.
// The size is that of the archive. It fails with a *SizeError or a *RatioError.
func (l Limits) Check(entries []*zip.File, size int64) error {
	var expanded float64 // declared sizes may add up to more than an integer holds
	for _, entry := range entries {
		expanded += float64(entry.UncompressedSize64)
	}
	if expanded <= harmlessSize && expanded <= float64(l.ExpandedSize) {
		return nil
	}
	return l.checkExpansion(expanded, size)
}

func (l Limits) checkExpansion(expanded float64, size int64) error {
	if expanded > float64(l.ExpandedSize) {
		return &SizeError{Limit: l.ExpandedSize}
	}
	if expanded > float64(size)*float64(l.Ratio) {
		return &RatioError{Ratio: expanded / float64(size), Limit: l.Ratio}
	}
	return nil
}

var errLargeDirectory = errors.New("the archive's directory is too large")

// directoryReader stops a huge directory from being read into memory just to be counted.
type directoryReader struct {
	io.ReaderAt
	left          int64
	directoryRead bool // from then on, reads are of entries and are not counted
}

func (r *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	if !r.directoryRead {
		r.left -= int64(len(p))
		if r.left < 0 {
			return 0, errLargeDirectory
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// Budget applies the limits to bytes as they are read, so it also serves for gzip, which
// declares no size. Unlike Check, it holds small files to the ratio too.
type Budget struct {
	limits         Limits
	size, expanded int64
}

// Budget returns the budget of a compressed file of some size.
func (l Limits) Budget(size int64) *Budget { return &Budget{limits: l, size: size} }

// Reader passes on expanded content. It fails with a *SizeError or a *RatioError once the
// budget's readers together have given too much.
func (b *Budget) Reader(content io.Reader) io.Reader { return budgetReader{content, b} }

type budgetReader struct {
	content io.Reader
	budget  *Budget
}

func (r budgetReader) Read(p []byte) (int, error) {
	n, readErr := r.content.Read(p)
	b := r.budget
	b.expanded += int64(n)
	if err := b.limits.checkExpansion(float64(b.expanded), b.size); err != nil {
		return n, err
	}
	return n, readErr
}
