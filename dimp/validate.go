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
	b, err := openBundle(ctx, path, r.options, result)
	if err != nil {
		// A bundle that cannot be opened is a finding, unless Validate was interrupted.
		return Fail(result, err), ctx.Err()
	}
	r.bundle = b
	defer r.bundle.Close()
	for _, t := range r.bundle.tasks {
		for _, s := range t.sources {
			f := newFile(s)
			result.Files = append(result.Files, f)
			r.validate(ctx, s, f)
			if err := ctx.Err(); err != nil {
				return Fail(result, err), err
			}
			r.progress.done += s.Size
		}
	}
	result.Status = importlog.StatusOf(result)
	result.FinishedAt = now()
	return result, nil
}

// validate reads one file, and sets its counts, messages and status in f.
func (r *run) validate(ctx context.Context, s *source, f *File) {
	if s.skip != "" {
		r.options.skip(f, s)
		return
	}
	for p := range r.bundle.parsedBatches(ctx, s, reading{}) {
		r.options.tally(f, p, dao.Outcome{Applied: p.found.Read - p.found.Rejected})
		r.report(f, p.offset)
	}
	f.Status = Processed
	if hasErrors(f) {
		f.Status = Failed
	}
}
