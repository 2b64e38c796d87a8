package service

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/store/diff"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Differences returns what an import changed, or what differs between two times.
func (s *Service) Differences(ctx context.Context, request diff.Request) diff.Source {
	return func(visit diff.Visitor) error {
		question, err := request.Question(s.Zone)
		if err != nil {
			return fail(ErrInvalid, "%v", err)
		}
		err = s.compareInTurn(func() error { return question.InJournal(ctx, s.Pool)(visit) })
		if errors.Is(err, importlog.ErrNoImport) {
			return fail(ErrNotFound, "%v", err)
		}
		return notFoundIfPruned(err)
	}
}

// VerifyUpload visits each row in which the store differs from an upload, and returns the names of the
// files that it did not compare. Nothing is remembered, since an edit by hand can come at any time.
func (s *Service) VerifyUpload(ctx context.Context, u Upload, visit diff.Visitor) (uncompared []string, err error) {
	err = s.compareInTurn(func() error {
		uncompared, err = dimp.Verify(ctx, s.URL, s.uploadPath(u), s.Options, visit)
		return err
	})
	return uncompared, err
}

// compareInTurn runs a comparison under the limit on tasks, since it reads whole tables.
// It returns only once compare has, so compare must end with its request.
func (s *Service) compareInTurn(compare func() error) error {
	task, err := s.start(s.Life, "comparison "+rand.Text(), "", func(context.Context, dimp.Options, *Outcome) error { return compare() })
	if err != nil {
		return err
	}
	<-task.done
	return task.Err
}
