package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/audit"
)

// Task is work that may take longer than anyone should wait for a page. It goes
// on if its request ends.
type Task struct {
	ID, Title string
	// Outcome and Err are set once it is done.
	Outcome
	Err error

	// logState is how the import log stood when it began, if its outcome may be reused.
	logState string
	began    time.Time
	progress atomic.Pointer[dimp.Progress]
	done     chan struct{}
}

// Outcome is what a task has produced. Each kind of task sets one of the first four fields.
type Outcome struct {
	Result   *dimp.Result
	Preview  *dimp.Preview
	Prices   *PriceChanges
	Excerpts map[Spot]string
	// RepeatedUpload is the ID of an upload that was not imported, because its bundle ran before.
	RepeatedUpload string
}

// taskFunc does a task's work, and fills in its outcome. The options report progress to the task.
type taskFunc func(context.Context, dimp.Options, *Outcome) error

const (
	maxRunningTasks = 8
	maxKeptTasks    = 100
	// outcomeLifetime is how long a finished task's outcome may be reused.
	outcomeLifetime = time.Hour
)

// start starts a task. If one with the same title is running, it returns that instead.
// Unless logState is "", it also reuses one that has succeeded with the same logState.
func (s *Service) start(ctx context.Context, title, logState string, work taskFunc) (*Task, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	running := 0
	for _, t := range s.tasks {
		done := t.Done()
		if t.Title == title && (!done || t.isReusable(logState)) {
			return t, nil
		}
		if !done {
			running++
		}
	}
	if running >= maxRunningTasks {
		return nil, fail(ErrBusy, "dimp is at work on %d things already; try again in a minute", running)
	}
	if len(s.tasks) >= maxKeptTasks {
		oldest := slices.IndexFunc(s.tasks, (*Task).Done)
		s.tasks = slices.Delete(s.tasks, oldest, oldest+1)
	}
	t := &Task{ID: rand.Text(), Title: title, logState: logState, began: time.Now(), done: make(chan struct{})}
	options := s.Options
	options.Progress = func(p dimp.Progress) { t.progress.Store(&p) }
	s.tasks = append(s.tasks, t)
	// The task outlives its request, and takes only the person and the reason from it.
	taskCtx := audit.Because(audit.By(s.Life, audit.Person(ctx)), audit.Reason(ctx))
	s.working.Go(func() {
		defer close(t.done)
		t.Err = work(taskCtx, options, &t.Outcome)
		if t.Result != nil {
			s.Log.Info("action ended", "action", title, "import", t.Result.ID, "status", t.Result.Status)
		}
	})
	return t, nil
}

// runningTask returns the task with a title that has not ended, or nil. The caller holds the mutex.
func (s *Service) runningTask(title string) *Task {
	for _, t := range s.tasks {
		if t.Title == title && !t.Done() {
			return t
		}
	}
	return nil
}

// isReusable reports whether the outcome of a task that is done still holds.
func (t *Task) isReusable(logState string) bool {
	return logState != "" && logState == t.logState && t.Err == nil && time.Since(t.began) < outcomeLifetime
}

// remembered is start for work that only reads. Its outcome is reused until the import log changes.
func (s *Service) remembered(ctx context.Context, title string, work taskFunc) (*Task, error) {
	var logState string
	err := s.Pool.QueryRow(ctx, "select concat_ws(' ', count(*), max(finished_at)) from dimp.import").Scan(&logState)
	if err != nil {
		return nil, err
	}
	return s.start(ctx, title, logState, work)
}

// Task returns a recent task.
func (s *Service) Task(id string) (*Task, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, t := range s.tasks {
		if t.ID == id {
			return t, nil
		}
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

// Activities returns how far each running task has come.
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
	percent := min(100, 100*p.Done/max(p.Total, 1))
	return Activity{Title: t.Title, Waiting: p.Waiting, File: p.File, Records: p.Records, Percent: int(percent)}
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
