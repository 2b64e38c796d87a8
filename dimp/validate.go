package dimp

import (
	"context"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Validate reads a bundle as Import would, with no database. In the Result a
// file with any error is Failed, and Applied counts the records without one.
// The Result is never nil, and an error means that Validate did not finish.
func Validate(ctx context.Context, path string, options Options) (*Result, error) {
	result := NewResult(path)
	if err := options.Check(); err != nil {
		return Fail(result, err), err
	}
	r := &run{options: options.withDefaults(), result: result}
	var err error
	if r.bundle, err = openBundle(ctx, path, r.options, result); err != nil {
		return Fail(result, err), ctx.Err()
	}
	defer r.bundle.Close()
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			f := newFile(s)
			result.Files = append(result.Files, f)
			if r.validate(ctx, s, f); ctx.Err() != nil {
				return Fail(result, ctx.Err()), ctx.Err()
			}
			r.progress.done += s.Size
		}
	}
	result.Status, result.FinishedAt = importlog.StatusOf(result), now()
	return result, nil
}

func (r *run) validate(ctx context.Context, s *source, f *File) {
	if s.skip != "" {
		r.options.skip(f, s)
		return
	}
	for p := range r.bundle.parsedBatches(ctx, s, nil) {
		r.options.tally(f, p, dao.Outcome{Applied: p.found.Read - p.found.Rejected})
		r.report(f, p.offset)
	}
	if f.Status = Processed; hasErrors(f) {
		f.Status = Failed
	}
}
