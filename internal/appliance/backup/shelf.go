package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// Shelf is a folder of backups, here or on another machine.
type Shelf struct {
	Location string
	Options  transfer.Options
}

// Names sort by age. Files with other names are never touched.
const nameLayout = "dimp-20060102T150405.000Z.dump"

// Remote reports whether the location is a URL.
func (s Shelf) Remote() bool { return strings.Contains(s.Location, "://") }

// Path returns where a backup is, for people to read.
func (s Shelf) Path(name string) string {
	return strings.TrimSuffix(transfer.Redact(s.Location), "/") + "/" + name
}

func (s Shelf) with(ctx context.Context, work func(_ transfer.Folder, oldestFirst []string) error) error {
	folder, err := transfer.Open(ctx, s.Location, s.Options)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := folder.List()
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		if _, err := time.Parse(nameLayout, entry.Name); err == nil {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return work(folder, names)
}

// ErrEmpty reports a backup that was not made, because it would pass for the
// latest and push out those that hold something.
var ErrEmpty = errors.New("no backup was made: the database has no imports, and there are earlier backups")

// Add makes a backup and then, unless keep is 0, removes all but so many.
func (s Shelf) Add(ctx context.Context, d *Database, keep int) (path string, removed int, _ error) {
	if !s.Remote() {
		if err := files.MakeDir(s.Location); err != nil {
			return "", 0, err
		}
		s.sweep()
	}
	used, err := d.HasImports(ctx)
	if err != nil {
		return "", 0, err
	}
	err = s.with(ctx, func(folder transfer.Folder, earlier []string) error {
		if !used && len(earlier) > 0 && keep > 0 {
			return ErrEmpty
		}
		name := time.Now().UTC().Format(nameLayout)
		if err := folder.Put(name, func(to io.Writer) error { return d.Dump(ctx, to) }); err != nil {
			return err
		}
		path = s.Path(name)
		for ; keep > 0 && len(earlier)-removed >= keep; removed++ {
			if err := folder.Remove(earlier[removed]); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s was written, but an old backup stays: %w", path, err)
			}
		}
		return nil
	})
	return path, removed, err
}

// sweep removes the hidden drafts that power cuts have left.
func (s Shelf) sweep() {
	entries, _ := os.ReadDir(s.Location) // Add reports a folder that cannot be read
	for _, entry := range entries {
		draft, _ := filepath.Match(".dimp-*.part", entry.Name())
		if info, err := entry.Info(); draft && err == nil && time.Since(info.ModTime()) > 12*time.Hour {
			_ = os.Remove(filepath.Join(s.Location, entry.Name())) // tried again the next time
		}
	}
}

// Fetch opens the backup of a name, or the latest if that is "".
func (s Shelf) Fetch(ctx context.Context, name string) (file *os.File, path string, err error) {
	err = s.with(ctx, func(folder transfer.Folder, names []string) (err error) {
		if name == "" && len(names) > 0 {
			name = names[len(names)-1]
		}
		switch {
		case !slices.Contains(names, name):
			return fs.ErrNotExist
		case s.Remote():
			file, err = spool(func(to io.Writer) error { return folder.Get(name, to) })
		default:
			file, err = os.Open(filepath.Join(s.Location, name))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no backup %s", strings.TrimSpace(name+" in "+transfer.Redact(s.Location)))
	}
	return file, s.Path(name), err
}
