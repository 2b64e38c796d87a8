package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dimp/dimp/dimp"
)

// Task is work that may take longer than anyone should wait for a page. It goes
// on if its request ends.
type Task struct {
	ID, Title string
	// Outcome and Err are set once it is done.
	Outcome
	Err error

	version  string
	began    time.Time
	progress atomic.Pointer[dimp.Progress]
	done     chan struct{}
}

// Outcome has the one field that a task is for.
type Outcome struct {
	Result   *dimp.Result
	Preview  *dimp.Preview
	Prices   *PriceChanges
	Excerpts map[Spot]string
}

type work func(context.Context, dimp.Options, *Outcome) error

const mostRunning, mostKept = 8, 100

// start joins a task with the same title if that is running or, where version is
// set, has worked out the same version not long ago.
func (s *Service) start(title, version string, do work) (*Task, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	running := 0
	for _, t := range s.tasks {
		done := t.Done()
		if t.Title == title && (!done || version != "" && version == t.version && t.Err == nil && time.Since(t.began) < time.Hour) {
			return t, nil
		} else if !done {
			running++
		}
	}
	if running >= mostRunning {
		return nil, fail(ErrBusy, "dimp is at work on %d things already; try again in a minute", running)
	}
	if len(s.tasks) >= mostKept {
		oldest := slices.IndexFunc(s.tasks, (*Task).Done)
		s.tasks = slices.Delete(s.tasks, oldest, oldest+1)
	}
	t := &Task{ID: rand.Text(), Title: title, version: version, began: time.Now(), done: make(chan struct{})}
	options := s.Options
	options.Progress = func(p dimp.Progress) { t.progress.Store(&p) }
	s.tasks = append(s.tasks, t)
	s.working.Go(func() {
		defer close(t.done)
		if t.Err = do(s.Life, options, &t.Outcome); t.Result != nil {
			s.Log.Info("action ended", "action", title, "import", t.Result.ID, "status", t.Result.Status)
		}
	})
	return t, nil
}

// remembered is start for work whose outcome holds until the log changes.
func (s *Service) remembered(ctx context.Context, title string, do work) (*Task, error) {
	var version string
	if err := s.Pool.QueryRow(ctx, "select concat_ws(' ', count(*), max(finished_at)) from dimp.import").Scan(&version); err != nil {
		return nil, err
	}
	return s.start(title, version, do)
}

// Task returns a recent task.
func (s *Service) Task(id string) (*Task, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if i := slices.IndexFunc(s.tasks, func(t *Task) bool { return t.ID == id }); i >= 0 {
		return s.tasks[i], nil
	}
	return nil, fail(ErrNotFound, "dimp has been restarted since, or that was long ago; the list of imports shows how it ended")
}

// Activity is how far a running task has come.
type Activity struct {
	Title   string `json:"title"`
	Waiting bool   `json:"waiting" doc:"Whether it waits for another import to end"`
	File    string `json:"file,omitempty"`
	Records int    `json:"records"`
	Percent int    `json:"percent"`
}

// Activities returns those of the running tasks.
func (s *Service) Activities() []Activity {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := []Activity{}
	for _, t := range s.tasks {
		if !t.Done() {
			all = append(all, t.Activity())
		}
	}
	return all
}

// Close waits for the tasks, once Life has ended.
func (s *Service) Close() { s.working.Wait() }

// Activity returns how far the task has come.
func (t *Task) Activity() Activity {
	p := t.progress.Load()
	if p == nil {
		return Activity{Title: t.Title}
	}
	return Activity{t.Title, p.Waiting, p.File, p.Records, int(min(100, 100*p.Done/max(p.Total, 1)))}
}

// Done reports whether the task has ended.
func (t *Task) Done() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Wait returns the task's error once it has ended, or that of ctx.
func (t *Task) Wait(ctx context.Context) error {
	select {
	case <-t.done:
		return t.Err
	case <-ctx.Done():
		return fmt.Errorf("%s goes on: %w", t.Title, ctx.Err())
	}
}
