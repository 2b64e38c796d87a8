// Package fbdi turns CSV files into File-Based Data Import packages for Oracle Cloud ERP.
package fbdi

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/transfer"
)

// Report is what a call did.
type Report struct {
	Runs []*Run `json:"runs"`
	// Waiting are the sources that have no empty trigger yet.
	Waiting []string `json:"waiting,omitempty"`
}

// Failed counts the runs that delivered nothing.
func (r *Report) Failed() int {
	failed := 0
	for _, run := range r.Runs {
		if run.State == Failed {
			failed++
		}
	}
	return failed
}

func (r *Report) String() string {
	return fmt.Sprintf("%d delivered, %d failed, %d waiting for a trigger", len(r.Runs)-r.Failed(), r.Failed(), len(r.Waiting))
}

// sender is one call of Generate, Resubmit or SendJournal, under the link's lock.
type sender struct {
	*Link
	report      *Report
	layout      *layout
	settings    string          // as in a Run
	source, out transfer.Folder // source is nil when a journal is sent
	workDir     string          // holds a source and its packages until they are staged
}

// canonical spells a location as fbdi.run has it: a path is absolute, and a URL has no password.
func canonical(location string) string {
	if location != "" && !isURL(location) {
		if absolute, err := filepath.Abs(location); err == nil {
			return absolute
		}
	}
	return strings.TrimRight(transfer.Redact(location), "/")
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// withSender takes the lock, opens the folders, finishes what a crash has left, and calls work.
func (l *Link) withSender(ctx context.Context, work func(context.Context, *sender) error) (*Report, error) {
	report := &Report{Runs: []*Run{}}
	layout, err := newLayout(l.Config)
	if err != nil {
		return report, err
	}
	if canonical(l.Source) == canonical(l.Out) {
		return report, errors.New("fbdi_source and fbdi_out are the same folder; give each its own")
	}
	s := &sender{Link: l, report: report, layout: layout, workDir: filepath.Join(l.DataDir, "fbdi-work")}
	s.settings = l.digestSettings(layout)
	err = l.Alone(ctx, "fbdi", func(ctx context.Context) error {
		defer s.closeFolders()
		if err := s.openFolders(ctx); err != nil {
			return err
		}
		if err := os.RemoveAll(s.workDir); err != nil { // a crash may have left it
			return err
		}
		if err := files.MakeDir(s.workDir); err != nil {
			return err
		}
		defer os.RemoveAll(s.workDir)
		if err := s.resume(ctx); err != nil {
			return err
		}
		return work(ctx, s)
	})
	return report, err
}

// digestSettings includes dimp's version, since a new one may read what the last could not.
func (l *Link) digestSettings(layout *layout) string {
	hash := sha256.New()
	if build, ok := debug.ReadBuildInfo(); ok {
		fmt.Fprintln(hash, build.Main.Version)
	}
	fmt.Fprintln(hash, *layout.template, layout.fields, layout.format, layout.decimalMark, l.MaxEntries, l.MaxExpandedSize)
	return hex.EncodeToString(hash.Sum(nil))
}

func (s *sender) openFolders(ctx context.Context) error {
	if s.Source != "" {
		source, err := s.open(ctx, s.Source)
		if err != nil {
			return err
		}
		s.source = source
	}
	if !isURL(s.Out) {
		if err := files.MakeDir(s.Out); err != nil {
			return err
		}
	}
	out, err := s.open(ctx, s.Out)
	if err != nil {
		return err
	}
	s.out = out
	return nil
}

func (s *sender) closeFolders() {
	for _, folder := range []transfer.Folder{s.out, s.source} {
		if folder != nil {
			_ = folder.Close() // every call on it has had its answer
		}
	}
}

// resume finishes the runs that were cut off after their files had been staged: those of
// this source folder, and the journals that were going to this out folder.
func (s *sender) resume(ctx context.Context) error {
	runs, err := queryRuns(ctx, s.Pool, `
		select *
		from fbdi.run
		where state in ('staged', 'delivered')
			and ((source <> '' and source = $1) or (source = '' and target = $2))
		order by id`, canonical(s.Source), canonical(s.Out))
	if err != nil {
		return err
	}
	for _, r := range runs {
		if r.State == staged && r.Target != canonical(s.Out) {
			return fmt.Errorf("run %d was cut off while it delivered to %s; run with that --out first", r.ID, r.Target)
		}
		if err := s.finish(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// hasResumed reports whether resume has just finished a run. If the caller is asking for
// that same run, it is trying again after a crash, and must not get a second delivery.
func (s *sender) hasResumed(kind, name string) bool {
	return slices.ContainsFunc(s.report.Runs, func(r *Run) bool { return r.Kind == kind && r.Name == name })
}

// send takes a run from its start to its end.
func (s *sender) send(ctx context.Context, r *Run, inputs []input) error {
	r.Error = nil // of an earlier try
	r.Advice = ""
	if err := s.pack(ctx, r, inputs); err != nil {
		return s.failIfFault(ctx, r, err)
	}
	for _, name := range r.Files {
		if err := s.stage(name); err != nil {
			return err
		}
	}
	if err := s.save(ctx, r, staged); err != nil {
		return err
	}
	return s.finish(ctx, r)
}

// failIfFault records a run as failed if err is a fault of its inputs, which is a
// *sheet.Error. That is no error of the call. Any other error is returned as it is.
func (s *sender) failIfFault(ctx context.Context, r *Run, err error) error {
	fault, ok := errors.AsType[*sheet.Error](err)
	if !ok {
		return err
	}
	r.Error = fault
	r.Files = []string{}
	r.Lines = 0
	s.report.Runs = append(s.report.Runs, r)
	jobs.NoteTrouble(ctx, r.Name+" was not sent to the ledger")
	return s.save(ctx, r, Failed)
}

// stage moves a file from the work folder to the out folder, under a hidden name.
func (s *sender) stage(name string) error {
	file, err := os.Open(filepath.Join(s.workDir, name))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return transfer.Stage(s.out, name, func(to io.Writer) error {
		_, err := io.Copy(to, file)
		return err
	})
}

// finish takes a run that is staged or delivered to its end. Each step may be repeated after a crash.
func (s *sender) finish(ctx context.Context, r *Run) error {
	if r.State == staged {
		for _, name := range r.Files {
			if err := transfer.Reveal(s.out, name); err != nil {
				return err
			}
		}
		if err := s.save(ctx, r, delivered); err != nil {
			return err
		}
	}
	if r.Kind == kindSource {
		if err := s.archive(r); err != nil {
			return err
		}
	}
	s.report.Runs = append(s.report.Runs, r)
	return s.save(ctx, r, Done)
}
