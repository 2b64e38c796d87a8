// Package fbdi turns CSV files into File-Based Data Import packages for Oracle Cloud ERP.
package fbdi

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

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/transfer"
)

// Link is the way to the ledger.
type Link struct {
	links.Env
	settings.FBDI

	open func(context.Context, string) (transfer.Folder, error)
}

// New sets a link up. Its template and mapping are read anew at each use.
func New(env links.Env, v settings.FBDI) *Link { return &Link{env, v, env.Open} }

// On reports whether the link has been configured.
func (l *Link) On() bool { return l.Source != "" && l.Out != "" }

// Jobs returns the link's job, if it is on.
func (l *Link) Jobs() []jobs.Job {
	if !l.On() {
		return nil
	}
	return []jobs.Job{{Name: "fbdi", Description: "Send the sources that have arrived to the ledger", Schedule: l.Schedule, Run: func(ctx context.Context) (string, error) {
		report, err := l.Generate(ctx)
		return report.String(), err
	}}}
}

// Report is what a call did.
type Report struct {
	Runs []*Run `json:"runs"`
	// Waiting are the sources that have no empty trigger yet.
	Waiting []string `json:"waiting,omitempty"`
}

// Failed counts the runs that delivered nothing.
func (r *Report) Failed() int {
	return len(slices.DeleteFunc(slices.Clone(r.Runs), func(r *Run) bool { return r.State != Failed }))
}

func (r *Report) String() string {
	return fmt.Sprintf("%d delivered, %d failed, %d waiting for a trigger", len(r.Runs)-r.Failed(), r.Failed(), len(r.Waiting))
}

// work is one call's hold on the link.
type work struct {
	*Link
	Report
	layout      *layout
	source, out transfer.Folder
	dir         string
}

// place is a location as it is stored.
func place(location string) string {
	if absolute, err := filepath.Abs(location); err == nil && location != "" && !strings.Contains(location, "://") {
		return absolute
	}
	return strings.TrimRight(transfer.Redact(location), "/")
}

// alone finishes what a crash has left, and then calls do.
func (l *Link) alone(ctx context.Context, do func(context.Context, *work) error) (_ *Report, err error) {
	w := &work{Link: l, Report: Report{Runs: []*Run{}}, dir: filepath.Join(l.DataDir, "fbdi-work")}
	if w.layout, err = newLayout(l.FBDI); err != nil {
		return &w.Report, err
	} else if place(l.Source) == place(l.Out) {
		return &w.Report, errors.New("fbdi_source and fbdi_out are the same folder; give each its own")
	}
	return &w.Report, l.Alone(ctx, "fbdi", func(ctx context.Context) (err error) {
		if l.Source != "" {
			if w.source, err = l.open(ctx, l.Source); err != nil {
				return err
			}
			defer w.source.Close()
		}
		if !strings.Contains(l.Out, "://") {
			if err := files.MakeDir(l.Out); err != nil {
				return err
			}
		}
		if w.out, err = l.open(ctx, l.Out); err != nil {
			return err
		}
		defer w.out.Close()
		defer os.RemoveAll(w.dir)
		if err := errors.Join(os.RemoveAll(w.dir), files.MakeDir(w.dir)); err != nil {
			return err
		} else if err := w.resume(ctx); err != nil {
			return err
		}
		return do(ctx, w)
	})
}

func (w *work) resume(ctx context.Context) error {
	runs, err := queryRuns(ctx, w.Pool, `
		select * from fbdi.run where state in ('staged', 'delivered') and (source = $1 and source <> '' or source = '' and target = $2) order by id`,
		place(w.Source), place(w.Out))
	if err != nil {
		return err
	}
	for _, r := range runs {
		if r.State == staged && r.Target != place(w.Out) {
			return fmt.Errorf("run %d was cut off while it delivered to %s; run with that --out first", r.ID, r.Target)
		} else if err := w.finish(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// resumed reports whether the call at hand is the second try of one that was cut off.
func (w *work) resumed(kind, name string) bool {
	return slices.ContainsFunc(w.Runs, func(r *Run) bool { return r.Kind == kind && r.Name == name })
}

// send takes a run to its end. A fault in the inputs fails the run, and is no error.
func (w *work) send(ctx context.Context, r *Run, inputs func() ([]input, error)) error {
	all, err := inputs()
	if err == nil {
		err = w.pack(ctx, r, all)
	}
	if cause, bad := errors.AsType[*sheet.Error](err); bad {
		r.Error, r.Files, r.Lines = cause, []string{}, 0
		w.Runs = append(w.Runs, r)
		w.Bell.Raise(ctx, alarm.Alarm{Kind: "fbdi_failed", Subject: r.stamp(), Lasting: true, Message: fmt.Sprintf("%s was not sent to the ledger: %v", r.Name, cause)})
		return w.save(ctx, r, Failed)
	}
	for i := 0; i < len(r.Files) && err == nil; i++ {
		err = w.stage(r.Files[i])
	}
	if err == nil {
		err = w.save(ctx, r, staged)
	}
	if err != nil {
		return err
	}
	return w.finish(ctx, r)
}

// unlessGone passes on any error but that of a file that is gone.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (w *work) stage(name string) error {
	file, err := os.Open(filepath.Join(w.dir, name))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	return transfer.Stage(w.out, name, func(to io.Writer) error {
		_, err := io.Copy(to, file)
		return err
	})
}

func (w *work) finish(ctx context.Context, r *Run) error {
	if r.State == staged {
		for _, name := range r.Files {
			if err := transfer.Reveal(w.out, name); err != nil {
				return err
			}
		}
		if err := w.save(ctx, r, delivered); err != nil {
			return err
		}
	}
	if r.Kind == ofSource {
		if err := w.archive(r); err != nil {
			return err
		}
	}
	w.Runs = append(w.Runs, r)
	return w.save(ctx, r, Done)
}
