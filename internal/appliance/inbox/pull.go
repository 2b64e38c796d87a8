package inbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// pull moves the remote folder's bundles into the inbox, and reports whether more
// are arriving there. After a crash one may be fetched twice; it is imported once.
func (in *Inbox) pull(ctx context.Context) (arriving bool, err error) {
	where := transfer.Redact(in.Remote)
	defer func() {
		if err != nil {
			arriving, err = false, fmt.Errorf("fetch from %s: %w", where, err)
		}
	}()
	remote, err := transfer.Open(ctx, in.Remote, in.Transfer)
	if err != nil {
		return false, err
	}
	defer remote.Close()
	entries, err := remote.List()
	if err != nil {
		return false, err
	}
	broken := map[string]transfer.Entry{}
	defer func() { in.broken = broken }()
	for _, a := range in.arrivals(entries, in.seenRemote) {
		entry := transfer.Entry{Name: a.Name, Size: a.Size, Modified: a.Modified}
		if _, err := os.Lstat(filepath.Join(in.Dir, a.Name)); a.State == Arriving || a.State == NoBundle || err == nil {
			arriving = arriving || a.State == Arriving
			continue
		}
		if a.State == Ready && in.broken[a.Name] != entry {
			if fetched, err := in.fetch(remote, a); err != nil {
				return false, err
			} else if fetched {
				continue
			}
		}
		if a.State == Ready {
			a.State, a.Stalled, broken[a.Name] = Incomplete, a.still >= in.Stall, entry
		}
		in.reportStall(ctx, where, a)
	}
	return arriving, nil
}

// fetch reports whether the file was a whole archive.
func (in *Inbox) fetch(remote transfer.Folder, a Arrival) (bool, error) {
	draft := filepath.Join(in.Dir, files.DraftPrefix+"fetched")
	defer os.Remove(draft)
	if err := files.Write(draft, func(to io.Writer) error { return remote.Get(a.Name, to) }); err != nil || !isWhole(draft) {
		return false, err
	}
	// With its time at the sender it keeps its place in the order, and has settled.
	if err := os.Chtimes(draft, a.Modified, a.Modified); err != nil {
		return false, err
	}
	for _, trigger := range a.triggers {
		if err := files.Write(filepath.Join(in.Dir, trigger), func(io.Writer) error { return nil }); err != nil {
			return false, err
		}
	}
	if err := files.Rename(draft, filepath.Join(in.Dir, a.Name)); err != nil {
		return false, err
	}
	for _, name := range append([]string{a.Name}, a.triggers...) {
		if err := remote.Remove(name); err != nil {
			return false, err
		}
	}
	return true, nil
}
