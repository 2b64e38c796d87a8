package manifests

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
)

// Verify reads every entry to its end, which tests an archive's checksums, and
// sets SHA256. That of a folder covers its files' names and content.
func (b *Bundle) Verify(ctx context.Context) error {
	digest := sha256.New()
	content := io.Writer(digest)
	hashed := make(chan error, 1)
	if b.archive == nil {
		hashed <- nil
	} else {
		content = io.Discard
		go func() {
			_, err := io.Copy(digest, stoppable{ctx, io.NopCloser(io.NewSectionReader(b.archive, 0, math.MaxInt64))})
			hashed <- err
		}()
	}
	for _, e := range b.entries.all {
		if len(b.entries.all) > 1 {
			_, _ = fmt.Fprintf(content, "%q %d\n", e.name, e.size) // a hash takes anything
		}
		if err := copyEntry(ctx, content, e); err != nil {
			if err := cmp.Or(<-hashed, ctx.Err()); err != nil {
				return err
			}
			return fmt.Errorf("%s in the bundle is damaged or cannot be read (%w); have the bundle sent again", e.name, err)
		}
	}
	if err := <-hashed; err != nil {
		return err
	}
	b.SHA256 = hex.EncodeToString(digest.Sum(nil))
	return nil
}

func copyEntry(ctx context.Context, to io.Writer, e entry) error {
	from, err := e.open()
	if err != nil {
		return err
	}
	defer from.Close()
	_, err = io.Copy(to, stoppable{ctx, from})
	return err
}
