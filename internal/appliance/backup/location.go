package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dimp/dimp/internal/encryption"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// Location is where backups are kept: a folder, here or on another machine.
type Location struct {
	Folder  string // a path or a URL
	Options transfer.Options
	// Recipient has the public keys that backups are encrypted to, and Identity is a file with a private one. Both may be empty.
	Recipient, Identity string
}

// nameLayout makes names that sort by age. Files with other names are never touched.
const nameLayout = "dimp-20060102T150405.000Z.dump"

// Remote reports whether the location is a URL.
func (l Location) Remote() bool { return strings.Contains(l.Folder, "://") }

// Path returns where a backup is, for people to read.
func (l Location) Path(name string) string {
	return strings.TrimSuffix(transfer.Redact(l.Folder), "/") + "/" + name
}

// withFolder opens the folder, and gives work the names of the backups in it.
func (l Location) withFolder(ctx context.Context, work func(_ transfer.Folder, oldestFirst []string) error) error {
	l.Options.Private = true
	folder, err := transfer.Open(ctx, l.Folder, l.Options)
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
		if _, err := time.Parse(nameLayout, strings.TrimSuffix(entry.Name, encryption.Extension)); err == nil {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return work(folder, names)
}

// ErrEmpty reports a backup that was not made, because it would pass for the
// latest and push out those that hold something.
var ErrEmpty = errors.New("no backup was made: the database has no imports, and there are earlier backups")

// Add makes a backup and then, unless keep is 0, removes all but the newest keep.
func (l Location) Add(ctx context.Context, d *Database, keep int) (path string, removed int, _ error) {
	if !l.Remote() {
		if err := files.MakeDir(l.Folder); err != nil {
			return "", 0, err
		}
	}
	hasImports, err := d.HasImports(ctx)
	if err != nil {
		return "", 0, err
	}
	err = l.withFolder(ctx, func(folder transfer.Folder, earlier []string) error {
		if !hasImports && len(earlier) > 0 && keep > 0 {
			return ErrEmpty
		}
		l.removeDrafts(folder)
		name := time.Now().UTC().Format(nameLayout)
		if l.Recipient != "" {
			name += encryption.Extension
		}
		if err := folder.Put(name, func(to io.Writer) error { return l.Write(ctx, d, to) }); err != nil {
			return adviseOnSpace(err)
		}
		path = l.Path(name)
		if keep <= 0 {
			return nil
		}
		surplus := max(0, len(earlier)+1-keep)
		for _, old := range earlier[:surplus] {
			if err := folder.Remove(old); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s was written, but an old backup stays: %w", path, err)
			}
			removed++
		}
		return nil
	})
	return path, removed, err
}

func adviseOnSpace(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w; make room, lower backup_keep or change backup_to", err)
	}
	return err
}

// removeDrafts removes the half-written backups that power cuts have left.
func (l Location) removeDrafts(folder transfer.Folder) {
	longestBackup := 12 * time.Hour // a younger draft may still be being written
	if folder.IsRemote() {
		longestBackup += transfer.LargestZoneError
	}
	entries, _ := folder.ListAll() // what fails here is tried again the next time
	for _, entry := range entries {
		if isDraft, _ := filepath.Match(transfer.DraftPattern, entry.Name); isDraft && time.Since(entry.Modified) > longestBackup {
			_ = folder.Remove(entry.Name)
		}
	}
}

// Fetch opens the backup of a name, or the latest if that is "".
func (l Location) Fetch(ctx context.Context, name string) (file *os.File, path string, err error) {
	err = l.withFolder(ctx, func(folder transfer.Folder, names []string) (err error) {
		if name == "" && len(names) > 0 {
			name = names[len(names)-1]
		}
		switch {
		case !slices.Contains(names, name):
			return fs.ErrNotExist
		case l.Remote():
			file, err = tempFile(func(to io.Writer) error { return folder.Get(name, to) })
		default:
			file, err = os.Open(filepath.Join(l.Folder, name))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no backup %s", strings.TrimSpace(name+" in "+transfer.Redact(l.Folder)))
	}
	if err != nil {
		return nil, l.Path(name), err
	}
	file, err = l.Decrypt(file)
	return file, l.Path(name), err
}

// Write writes a backup, which is encrypted if there is a Recipient.
func (l Location) Write(ctx context.Context, d *Database, to io.Writer) error {
	return encryption.Write(to, l.Recipient, func(to io.Writer) error { return d.Dump(ctx, to) })
}

// Decrypt returns a backup as it is or, if it is encrypted, closes it and returns a plain copy that has no name.
func (l Location) Decrypt(file *os.File) (*os.File, error) {
	if !encryption.IsEncrypted(file) {
		return file, nil
	}
	defer file.Close()
	if l.Identity == "" {
		return nil, errors.New("the backup is encrypted; name the file of its private key with --backup-identity")
	}
	plain, err := encryption.Open(io.NewSectionReader(file, 0, math.MaxInt64), l.Identity)
	if err != nil {
		return nil, fmt.Errorf("the backup cannot be decrypted: %w", err)
	}
	return tempFile(func(to io.Writer) error {
		_, err := io.Copy(to, plain)
		return err
	})
}
