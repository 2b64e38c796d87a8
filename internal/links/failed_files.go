package links

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
)

const (
	// FailedFolder is the subfolder of an inbox for files that could not be taken in whole.
	FailedFolder    = "failed"
	failedFileTopic = "file "
)

// FailedFiles keeps a problem open for each file that lies in an inbox's FailedFolder.
type FailedFiles struct {
	Env
	Inbox string
	// Kind and Page are those of the problems.
	Kind, Page string
	// Lack says who lacks what, such as "Sales Audit may lack sales".
	Lack string
	// Exempt, if set, picks out the names of the files that have their problems in another way.
	Exempt func(ctx context.Context, names []string) ([]string, error)
}

// Add moves a file into the folder, and opens its problem. After a crash in between, Review opens it.
func (ff FailedFiles) Add(ctx context.Context, f *Taken, cause string) error {
	if err := f.MoveTo(FailedFolder); err != nil {
		return err
	}
	return ff.open(ctx, f.ArchivedName(), cause)
}

func (ff FailedFiles) open(ctx context.Context, name, cause string) error {
	return problems.Open(ctx, ff.Pool, problems.Problem{
		Kind:    ff.Kind,
		Subject: failedFileTopic + name,
		Message: fmt.Sprintf("%s, since %s is in %s/: %s", ff.Lack, name, FailedFolder, cause),
		Advice:  "have the whole file sent again under the same name, or mend this one and move it back into the inbox",
		Page:    ff.Page,
	})
}

// Review opens a problem for each file that has none, and closes those of the files that have been taken away.
func (ff FailedFiles) Review(ctx context.Context) error {
	gone, err := unclosedProblems(ctx, ff.Pool, ff.Kind, failedFileTopic)
	if err != nil {
		return err
	}
	names, err := ff.list(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		subject := database.Text(failedFileTopic + name)
		if _, known := gone[subject]; known {
			delete(gone, subject)
			continue
		}
		if err := ff.open(ctx, name, "it could not be taken in whole"); err != nil {
			return err
		}
	}
	return closeProblems(ctx, ff.Pool, gone)
}

// ReviewIfLocal is Review for a caller that must not wait for another machine.
func (ff FailedFiles) ReviewIfLocal(ctx context.Context) error {
	if ff.Inbox == "" || strings.Contains(ff.Inbox, "://") {
		return nil
	}
	return ff.Review(ctx)
}

func (ff FailedFiles) list(ctx context.Context) ([]string, error) {
	folder, err := ff.Open(ctx, strings.TrimRight(ff.Inbox, "/")+"/"+FailedFolder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.List()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, database.Text(entry.Name))
	}
	if ff.Exempt == nil {
		return names, nil
	}
	exempt, err := ff.Exempt(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(exempt, name) }), err
}

// RemoveCutCopies is for a file that has been taken in whole. It removes the failed files of the same
// name that are only its first part, since all that they were to bring has now come.
func (ff FailedFiles) RemoveCutCopies(ctx context.Context, whole *Taken) error {
	failed, err := unclosedProblems(ctx, ff.Pool, ff.Kind, failedFileTopic)
	if err != nil {
		return err
	}
	whole.drain()
	for subject := range failed {
		name := strings.TrimPrefix(subject, failedFileTopic)
		_, nameOnArrival, _ := strings.Cut(name, "_")
		path := FailedFolder + "/" + name
		if nameOnArrival != whole.Name || !whole.startsWith(path) {
			continue
		}
		if err := whole.folder.Remove(path); err != nil {
			return err
		}
		if err := problems.Close(ctx, ff.Pool, ff.Kind, subject); err != nil {
			return err
		}
	}
	return nil
}

// startsWith reports whether the file starts with all of another in its folder. An empty file, or one
// that cannot be read, proves nothing.
func (f *Taken) startsWith(path string) bool {
	other := &headDigest{hash: sha256.New(), limit: f.Size}
	if err := f.folder.Get(path, other); err != nil || other.size == 0 || other.size > f.Size {
		return false
	}
	own := &headDigest{hash: sha256.New(), limit: other.size}
	if err := f.folder.Get(f.Name, own); err != nil {
		return false
	}
	return bytes.Equal(own.hash.Sum(nil), other.hash.Sum(nil))
}

// headDigest counts what is written to it, and hashes that up to a limit.
type headDigest struct {
	hash        hash.Hash
	limit, size int64
}

func (d *headDigest) Write(p []byte) (int, error) {
	room := max(d.limit-d.size, 0)
	d.hash.Write(p[:min(int64(len(p)), room)])
	d.size += int64(len(p))
	return len(p), nil
}
