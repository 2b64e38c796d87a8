package fbdi

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/dimp/dimp/internal/transfer"
)

// watcher finds the sources: zips of CSV files, each followed by an empty trigger file.
func (s *sender) watcher() *transfer.Watcher {
	return &transfer.Watcher{Extensions: []string{".zip"}, Trigger: s.Trigger, StrictTrigger: true}
}

// Generate sends each source that has its trigger. One that fails does not stop the others.
func (l *Link) Generate(ctx context.Context) (*Report, error) {
	return l.withSender(ctx, func(ctx context.Context, s *sender) error {
		arrivals, err := s.Look(ctx, s.watcher(), s.source, s.Source)
		if err != nil {
			return err
		}
		var failures []error
		for _, arrival := range arrivals {
			switch arrival.State {
			case transfer.NoTrigger:
				s.report.Waiting = append(s.report.Waiting, arrival.Name)
			case transfer.Ready:
				if err := s.sendZip(ctx, kindSource, arrival.Name, arrival.Name); err != nil {
					failures = append(failures, err)
				}
			}
		}
		return errors.Join(failures...)
	})
}

// Resubmit sends an archived source again. The name is either the one that it has in the
// archive, or the one with which it arrived, which means the latest source of that name.
func (l *Link) Resubmit(ctx context.Context, name string) (*Report, error) {
	return l.withSender(ctx, func(ctx context.Context, s *sender) error {
		runs, err := queryRuns(ctx, s.Pool, `
			select *
			from fbdi.run
			where source = $1 and archived <> '' and name in ($2, $2 || '.zip')
			order by id desc
			limit 1`, canonical(s.Source), name)
		if err != nil {
			return err
		}
		archived := path.Base(name)
		if len(runs) > 0 {
			archived = runs[0].Archived
		}
		if s.hasResumed(kindResubmit, archived) {
			return nil
		}
		return s.sendZip(ctx, kindResubmit, archived, path.Join(s.Archive, archived))
	})
}

// download copies a file from the source folder, and returns its digest.
func (s *sender) download(name string, to io.Writer) (digest string, err error) {
	hash := sha256.New()
	if err := s.source.Get(name, io.MultiWriter(to, hash)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// sendZip makes a run of the zip that is at zipPath within the source folder.
func (s *sender) sendZip(ctx context.Context, kind, name, zipPath string) error {
	file, err := os.Create(filepath.Join(s.workDir, "source"))
	if err != nil {
		return err
	}
	defer file.Close()
	digest, err := s.download(zipPath, file)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	r, err := s.startRun(ctx, kind, name, digest)
	if err != nil {
		return err
	}
	if kind == kindSource {
		if err := s.refuseRepeat(ctx, r, "remove it, and use dimp fbdi resubmit if it must go again"); err != nil {
			return s.failIfFault(ctx, r, err)
		}
		if r.State == Failed && r.Settings == s.settings { // it would fail in the same way
			return s.failIfFault(ctx, r, r.Error)
		}
	}
	inputs, err := s.zipInputs(name, file, size)
	if err != nil {
		return s.failIfFault(ctx, r, err)
	}
	return s.send(ctx, r, inputs)
}

// errReplaced says that the file with a source's name is no longer the one that was sent.
var errReplaced = errors.New("the source has been replaced")

// archive moves a run's source, and then its trigger, into the archive.
// If a newer source has taken their names, it leaves both for the next run.
func (s *sender) archive(r *Run) error {
	prefix := r.stamp() + "_"
	err := s.archiveSource(r, prefix)
	if errors.Is(err, errReplaced) {
		s.Log.Warn("a source was replaced before it could be archived", "source", r.Name, "run", r.ID)
		return nil
	}
	r.Archived = prefix + r.Name
	switch {
	case errors.Is(err, fs.ErrExist): // it was archived before a crash, and has since arrived again
		return nil
	case err == nil || errors.Is(err, fs.ErrNotExist): // a crash may have come between the two moves
		return s.archiveTrigger(r, prefix)
	default:
		return fmt.Errorf("%s was delivered, but not archived: %w", r.Name, err)
	}
}

func (s *sender) archiveSource(r *Run, prefix string) error {
	digest, err := s.download(r.Name, io.Discard)
	if err != nil {
		return err
	}
	if digest != r.Digest {
		return errReplaced
	}
	return s.source.Rename(r.Name, path.Join(s.Archive, prefix+r.Name))
}

func (s *sender) archiveTrigger(r *Run, prefix string) error {
	triggers, err := s.watcher().TriggersOf(s.source, r.Name)
	if err != nil || len(triggers) == 0 {
		return err
	}
	err = s.source.Rename(triggers[0], path.Join(s.Archive, prefix+triggers[0]))
	if errors.Is(err, fs.ErrExist) { // this run's trigger is archived, so this one is a newer source's
		return nil
	}
	return err
}
