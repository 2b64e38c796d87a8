package inbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/store/importlog"
)

// archive copies a bundle, since the archive may be on another disk and the
// original may be the sender's, and only then removes it.
func (in *Inbox) archive(ctx context.Context, a Arrival, result *dimp.Result) error {
	path := filepath.Join(in.Dir, a.Name)
	if !a.isAsSeen(path) {
		return nil // it has been sent again meanwhile, and the new one is yet to be imported
	}
	err := in.Keep(ctx, path, result)
	for _, name := range append([]string{a.Name}, a.triggers...) {
		if err == nil {
			err = files.Remove(filepath.Join(in.Dir, name))
		}
	}
	if err != nil {
		return fmt.Errorf("archive %s: %w", a.Name, err)
	}
	return nil
}

// Keep puts a copy of an import's bundle in the archive.
func (in *Inbox) Keep(ctx context.Context, path string, result *dimp.Result) error {
	in.archiving.Lock()
	defer in.archiving.Unlock()
	place, err := in.store(path, result)
	if err == nil {
		result.Archive, err = filepath.Abs(place)
	}
	if err != nil {
		return err
	}
	return importlog.SaveArchive(ctx, in.Pool, result.ID, result.Archive)
}

// store puts a bundle in the archive under the first name that is free.
func (in *Inbox) store(path string, result *dimp.Result) (string, error) {
	var status syscall.Stat_t
	if err := syscall.Stat(path, &status); err != nil {
		return "", err
	}
	name, arrived := filepath.Base(path), time.Unix(status.Ctim.Unix()) // which no sender can set
	for n := 0; ; n++ {
		place := filepath.Join(in.Archive, name)
		if n > 0 {
			place = filepath.Join(in.Archive, fmt.Sprintf("%d.%d_%s", result.ID, n, name[max(0, len(name)-200):]))
		}
		if taken, err := os.Lstat(place); err == nil {
			if taken.ModTime().After(arrived) && digestOf(place) == digestOf(path) {
				return place, nil // put there just before a crash
			}
			continue
		}
		return place, files.Write(place, func(to io.Writer) error { return copyFile(to, path) })
	}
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

func digestOf(path string) string {
	if digest := sha256.New(); copyFile(digest, path) == nil {
		return hex.EncodeToString(digest.Sum(nil))
	}
	return ""
}

// prune removes old bundles and rejects, and what a crash left half written.
func (in *Inbox) prune(ctx context.Context) (err error) {
	in.archiving.Lock()
	defer in.archiving.Unlock()
	rejects := filepath.Join(in.Options.DataDir, "rejects")
	for _, dir := range []string{in.Archive, rejects, in.Dir} {
		entries, _ := os.ReadDir(dir) // there may be no rejects yet
		for _, entry := range entries {
			info, gone := entry.Info()
			if gone != nil || !info.Mode().IsRegular() || ctx.Err() != nil {
				continue
			}
			// Outside the archive a draft may be another process's.
			age := time.Since(info.ModTime())
			draft := strings.HasPrefix(entry.Name(), files.DraftPrefix) && (dir == in.Archive || age > time.Hour)
			if draft || dir != in.Dir && in.Retention > 0 && age > in.Retention && isArchive(entry.Name()) {
				err = errors.Join(err, files.Remove(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}
