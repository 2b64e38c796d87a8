package service

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/dimp/dimp/dimp"
)

// UploadPlan starts working out what importing an upload would do.
func (s *Service) UploadPlan(ctx context.Context, u Upload) (*Task, error) {
	return s.remembered(ctx, "plan upload "+u.ID, func(ctx context.Context, options dimp.Options, outcome *Outcome) (err error) {
		outcome.Preview, err = dimp.Plan(ctx, s.URL, s.uploadPath(u), options)
		return err
	})
}

// Overrides are the checks that the import of an upload is to leave out.
type Overrides struct {
	// Approve skips the guards. Force runs a bundle that has run before.
	Approve, Force bool
}

func importTitle(uploadID string) string { return "import upload " + uploadID }

// ImportUpload starts importing an upload, which then goes to the archive. If
// nothing runs because the bundle ran before, the upload stays, so that it can be forced.
func (s *Service) ImportUpload(ctx context.Context, u Upload, overrides Overrides) (*Task, error) {
	return s.start(ctx, importTitle(u.ID), "", func(ctx context.Context, options dimp.Options, outcome *Outcome) (err error) {
		if _, err := s.Upload(u.ID); err != nil { // it was removed just before this task began
			return err
		}
		options.Approve = overrides.Approve
		options.Force = overrides.Force
		outcome.Result, err = dimp.Import(ctx, s.URL, s.uploadPath(u), options)
		if err != nil {
			return err
		}
		if outcome.Result.Repeat {
			outcome.RepeatedUpload = u.ID
			outcome.Result.Warn(dimp.Message{Message: "nothing ran, and the upload is kept; to run it, send this request with force=true"})
			return nil
		}
		if err := s.Inbox.Keep(ctx, s.uploadPath(u), outcome.Result); err != nil {
			return err
		}
		removeErr := os.RemoveAll(s.uploadDir(u.ID))
		changedErr := s.Changed(ctx) // the import has happened, even if its upload stays
		return errors.Join(removeErr, changedErr)
	})
}

// Importing returns the task that is importing an upload now, or nil.
func (s *Service) Importing(uploadID string) *Task {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.runningTask(importTitle(uploadID))
}

// ImportOfUpload returns the ID of the import that an upload has become, or 0.
func (s *Service) ImportOfUpload(ctx context.Context, id string) (importID int32, _ error) {
	if !uploadID.MatchString(id) {
		return 0, nil
	}
	if result := s.lastResultOf(id); result != nil && !result.Repeat {
		return result.ID, nil
	}
	// After a restart, only the log knows. The upload's ID is a folder in the path from which the bundle was read.
	err := s.Pool.QueryRow(ctx, "select coalesce(max(id), 0) from dimp.import where strpos(source, $1) > 0", id).Scan(&importID)
	return importID, err
}

// wasRepeat reports whether importing an upload has been tried, and nothing ran.
func (s *Service) wasRepeat(u Upload) bool {
	result := s.lastResultOf(u.ID)
	return result != nil && result.Repeat
}

// lastResultOf returns what came of importing an upload, or nil if no recent task has done that.
func (s *Service) lastResultOf(uploadID string) *dimp.Result {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, t := range slices.Backward(s.tasks) {
		if t.Title == importTitle(uploadID) && t.Done() && t.Err == nil {
			return t.Result
		}
	}
	return nil
}
