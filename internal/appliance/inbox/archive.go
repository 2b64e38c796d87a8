package inbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/importlog"
)

// archive moves a bundle out of the inbox. It copies and then removes, since the archive
// may be on another disk, and the original may belong to the sender's user.
func (in *Inbox) archive(ctx context.Context, a Arrival, result *dimp.Result) error {
	path := filepath.Join(in.Dir, a.Name)
	if !a.isUnchanged(path) {
		return nil // it has been sent again meanwhile, and the new one is yet to be imported
	}
	if err := in.Keep(ctx, path, result); err != nil {
		return fmt.Errorf("archive %s: %w", a.Name, err)
	}
	for _, name := range a.fileNames() {
		if err := files.Remove(filepath.Join(in.Dir, name)); err != nil {
			return fmt.Errorf("archive %s: %w", a.Name, err)
		}
	}
	return nil
}

// Keep puts a copy of an import's bundle in the archive.
func (in *Inbox) Keep(ctx context.Context, path string, result *dimp.Result) error {
	return in.keepAs(ctx, path, filepath.Base(path), result)
}

func (in *Inbox) keepAs(ctx context.Context, path, name string, result *dimp.Result) error {
	in.archiving.Lock()
	defer in.archiving.Unlock()
	archived, err := in.copyToArchive(path, name, result.ID)
	if err != nil {
		return err
	}
	result.Archive, err = filepath.Abs(archived)
	if err != nil {
		return err
	}
	return importlog.SaveArchive(ctx, in.Pool, result.ID, result.Archive)
}

// copyToArchive copies a bundle to the first name that is free, and returns the copy's path.
func (in *Inbox) copyToArchive(path, name string, importID int32) (string, error) {
	var status syscall.Stat_t
	if err := syscall.Stat(path, &status); err != nil {
		return "", err
	}
	arrived := time.Unix(status.Ctim.Unix()) // a sender can set the time of modification, but not this one
	for attempt := 0; ; attempt++ {
		target := filepath.Join(in.Archive, archiveName(name, importID, attempt))
		existing, err := os.Lstat(target)
		if err != nil {
			return target, files.Write(target, func(to io.Writer) error { return copyFile(to, path) })
		}
		if existing.ModTime().After(arrived) && digestOf(target) == digestOf(path) {
			return target, nil // it was copied just before a crash
		}
	}
}

// archiveName is at first the bundle's own name, and at later attempts that with numbers before it.
func archiveName(name string, importID int32, attempt int) string {
	if attempt == 0 {
		return name
	}
	const longest = 200 // leaves room for the numbers in a file's name
	return fmt.Sprintf("%d.%d_%s", importID, attempt, name[max(0, len(name)-longest):])
}

func copyFile(to io.Writer, path string) error {
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	_, err = io.Copy(to, from)
	return err
}

// digestOf returns a file's SHA-256, or "" if it cannot be read.
func digestOf(path string) string {
	digest := sha256.New()
	if err := copyFile(digest, path); err != nil {
		return ""
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// prune removes old bundles and rejects, and what a crash left half written.
func (in *Inbox) prune(ctx context.Context) error {
	in.archiving.Lock()
	defer in.archiving.Unlock()
	var failures []error
	rejects := filepath.Join(in.Options.DataDir, "rejects")
	for _, dir := range []string{in.Archive, rejects, in.Dir} {
		entries, _ := os.ReadDir(dir) // there may be no rejects yet
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() || ctx.Err() != nil {
				continue
			}
			if in.isExpired(dir, info) {
				failures = append(failures, files.Remove(filepath.Join(dir, info.Name())))
			}
		}
	}
	return errors.Join(failures...)
}

// isExpired reports whether prune is to remove a file of some folder.
func (in *Inbox) isExpired(dir string, file fs.FileInfo) bool {
	age := time.Since(file.ModTime())
	// Outside the archive, a young draft may be one that another process is writing.
	if strings.HasPrefix(file.Name(), files.DraftPrefix) && (dir == in.Archive || age > time.Hour) {
		return true
	}
	return dir != in.Dir && in.Retention > 0 && age > in.Retention && (isArchive(file.Name()) || sheet.IsSheet(file.Name()))
}
