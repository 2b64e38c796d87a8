package dimp

import "context"

// Replay is Import for a copy of a bundle that the store has had before, such as one
// in the archive. The bundle has the given name, whatever the copy is called. The files
// in options.Without are logged as discarded, and are not applied.
func Replay(ctx context.Context, url, path, name string, options Options) (*Result, error) {
	result := NewResult(path)
	result.Bundle = name
	return start(ctx, url, result, options, func(ctx, dbCtx context.Context, r *run) error {
		if len(options.Without) > 0 {
			r.request = approving // only an approval leaves files out
		}
		return r.importBundle(ctx, dbCtx, path)
	})
}
