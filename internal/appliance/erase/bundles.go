package erase

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/manifests"
)

type keptFile struct {
	path     string
	modified time.Time
}

// filesIn returns the files in a folder and below it. It warns of what it cannot list.
func filesIn(folder string, report *ErasureReport) (found []keptFile) {
	if folder == "" {
		return nil
	}
	// With the slash, a folder that is a symbolic link is followed.
	_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error { // its errors become warnings
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			report.Warnings = append(report.Warnings, "a folder could not be searched: "+err.Error())
		}
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			found = append(found, keptFile{path, info.ModTime()})
		}
		return nil
	})
	return found
}

// findInBundles adds the bundles that hold a person to a report.
func (s Store) findInBundles(ctx context.Context, p erasure.Person, report *ErasureReport) {
	var kept []RemainingCopy
	for _, file := range filesIn(s.Archive, report) {
		kept = append(kept, s.archived("archive", file))
	}
	for _, file := range filesIn(filepath.Join(s.Options.DataDir, "held"), report) {
		kept = append(kept, RemainingCopy{Kind: "held", Path: file.path, Expires: "when it is approved or discarded"})
	}
	for _, file := range filesIn(filepath.Join(s.Options.DataDir, "uploads"), report) {
		kept = append(kept, RemainingCopy{
			Kind: "upload", Path: file.path, ExpiresAt: file.modified.Add(inbox.UploadLifetime), Expires: "a day after it was uploaded",
		})
	}
	for _, file := range filesIn(s.Dir, report) {
		kept = append(kept, RemainingCopy{Kind: "inbox", Path: file.path, Expires: "it goes to the archive once it is imported"})
	}
	for _, candidate := range kept {
		holds, err := s.bundleHolds(ctx, candidate.Path, p)
		report.addIfItMayHold(candidate, holds, err)
	}
}

func (r *ErasureReport) addIfItMayHold(candidate RemainingCopy, holds bool, readErr error) {
	if errors.Is(readErr, fs.ErrNotExist) { // it has expired meanwhile
		return
	}
	if readErr != nil {
		candidate.Unreadable = readErr.Error()
	}
	if holds || readErr != nil {
		r.Copies = append(r.Copies, candidate)
	}
}

// archived describes a file that archive_retention applies to.
func (s Store) archived(kind string, file keptFile) RemainingCopy {
	if s.Retention == 0 {
		return RemainingCopy{Kind: kind, Path: file.path, Expires: "never, since archive_retention is 0"}
	}
	return RemainingCopy{Kind: kind, Path: file.path, ExpiresAt: file.modified.Add(s.Retention), Expires: "after archive_retention"}
}

func (s Store) bundleHolds(ctx context.Context, path string, p erasure.Person) (bool, error) {
	limits := s.Options.Limits
	bundle, err := manifests.Open(path, manifests.Limits{
		Entries:      cmp.Or(limits.Entries, dimp.DefaultMaxEntries),
		ExpandedSize: cmp.Or(limits.ExpandedSize, dimp.DefaultMaxExpandedSize),
		Ratio:        cmp.Or(limits.ExpansionRatio, dimp.DefaultMaxExpansionRatio),
	})
	if err != nil {
		return false, err
	}
	defer bundle.Close()
	return p.IsIn(ctx, bundle)
}
