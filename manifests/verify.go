package manifests

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
)

// Verify reads every entry to its end, which tests an archive's checksums, and sets SHA256.
func (b *Bundle) Verify(ctx context.Context) error {
	if err := b.Digest(ctx); err != nil {
		return err
	}
	return b.VerifyRest(ctx)
}

// Digest only sets SHA256. That is the digest of the archive or single file. For a
// folder it covers the files' names and content.
func (b *Bundle) Digest(ctx context.Context) (err error) {
	digest := sha256.New()
	if b.archive == nil {
		err = b.digestEntries(ctx, digest)
	} else {
		_, err = io.Copy(digest, stoppable{ctx, io.NopCloser(b.archiveBytes())})
	}
	if err == nil {
		b.SHA256 = hex.EncodeToString(digest.Sum(nil))
	}
	return err
}

// VerifyRest tests the checksums of the entries that nobody has read to their end
// yet. So a feed that is imported needs to be unpacked only once.
func (b *Bundle) VerifyRest(ctx context.Context) error {
	for _, e := range b.entries.all {
		if _, verified := b.verified.Load(e.name); verified {
			continue
		}
		if err := b.verifyEntry(ctx, io.Discard, e); err != nil {
			return err
		}
	}
	return nil
}

// archiveBytes reads the archive from its start, whoever else is reading it.
func (b *Bundle) archiveBytes() io.Reader {
	return io.NewSectionReader(b.archive, 0, math.MaxInt64)
}

// digestEntries hashes each entry's content. If there are several, its name and size go before it.
func (b *Bundle) digestEntries(ctx context.Context, digest io.Writer) error {
	for _, e := range b.entries.all {
		if len(b.entries.all) > 1 {
			_, _ = fmt.Fprintf(digest, "%q %d\n", e.name, e.size) // writing to a hash never fails
		}
		if err := b.verifyEntry(ctx, digest, e); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) verifyEntry(ctx context.Context, to io.Writer, e entry) error {
	err := copyEntry(ctx, to, e)
	switch {
	case err == nil:
		b.verified.Store(e.name, true)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%s in the bundle is damaged or cannot be read (%w); have the bundle sent again", e.name, err)
}

// verifying is an entry being read. An archive tests an entry's checksum before it
// reports its end.
type verifying struct {
	io.ReadCloser
	name     string
	verified *sync.Map
}

func (v verifying) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		v.verified.Store(v.name, true)
	}
	return n, err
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
