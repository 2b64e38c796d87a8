package manifests

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
)

// Verify reads every entry to its end, which tests an archive's checksums, and sets
// SHA256. That is the digest of the archive or single file. For a folder it covers the
// files' names and content.
func (b *Bundle) Verify(ctx context.Context) error {
	digest := sha256.New()
	var err error
	if b.archive == nil {
		err = b.copyEntries(ctx, digest)
	} else {
		err = b.verifyArchive(ctx, digest)
	}
	if err != nil {
		return err
	}
	b.SHA256 = hex.EncodeToString(digest.Sum(nil))
	return nil
}

// verifyArchive hashes the archive's own bytes in one goroutine, while another unpacks its entries.
func (b *Bundle) verifyArchive(ctx context.Context, digest io.Writer) error {
	hashed := make(chan error, 1)
	go func() {
		_, err := io.Copy(digest, stoppable{ctx, io.NopCloser(b.archiveBytes())})
		hashed <- err
	}()
	unpackErr := b.copyEntries(ctx, io.Discard)
	// If the file cannot even be read, that explains more than a damaged entry does.
	if err := <-hashed; err != nil {
		return err
	}
	return unpackErr
}

// archiveBytes reads the archive from its start, whoever else is reading it.
func (b *Bundle) archiveBytes() io.Reader {
	return io.NewSectionReader(b.archive, 0, math.MaxInt64)
}

// copyEntries copies each entry's content. If there are several, its name and size go before it.
func (b *Bundle) copyEntries(ctx context.Context, to io.Writer) error {
	for _, e := range b.entries.all {
		if len(b.entries.all) > 1 {
			_, _ = fmt.Fprintf(to, "%q %d\n", e.name, e.size) // writing to a hash never fails
		}
		err := copyEntry(ctx, to, e)
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s in the bundle is damaged or cannot be read (%w); have the bundle sent again", e.name, err)
	}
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
