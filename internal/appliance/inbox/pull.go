package inbox

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
)

// pull moves the remote folder's bundles into the inbox, and reports whether more
// are arriving there. After a crash one may be fetched twice; it is imported once.
func (in *Inbox) pull(ctx context.Context) (arriving bool, _ error) {
	remote, err := transfer.Open(ctx, in.Remote, in.Transfer)
	if err != nil {
		return false, err
	}
	defer remote.Close()
	arrivals, err := in.look(in.remoteWatcher, remote)
	if err != nil {
		return false, err
	}
	knownIncomplete := in.incompleteRemote
	in.incompleteRemote = map[string]transfer.Entry{}
	where := transfer.Redact(in.Remote)
	var notTaken []Arrival
	for _, a := range arrivals {
		if a.State == Arriving {
			arriving = true
			continue
		}
		if a.State == NoBundle || in.has(a.Name) {
			continue
		}
		if a.State == Ready {
			entry := transfer.Entry{Name: a.Name, Size: a.Size, Modified: a.Modified}
			if knownIncomplete[a.Name] != entry {
				whole, err := in.fetch(remote, a)
				if err != nil {
					return false, err
				}
				if whole {
					continue
				}
			}
			in.incompleteRemote[a.Name] = entry
			in.markIncomplete(&a)
		}
		in.logNotTaken(where, a)
		notTaken = append(notTaken, a)
	}
	return arriving, in.reportStalled(ctx, inRemoteFolder, where, notTaken)
}

// has reports whether a name is taken in the inbox.
func (in *Inbox) has(name string) bool {
	_, err := os.Lstat(filepath.Join(in.Dir, name))
	return err == nil
}

// fetch moves a remote file and its triggers into the inbox. If it is no whole archive, fetch
// leaves it where it is and reports false.
func (in *Inbox) fetch(remote transfer.Folder, a Arrival) (bool, error) {
	draft := filepath.Join(in.Dir, files.DraftPrefix+"fetched")
	defer os.Remove(draft)
	if err := files.Write(draft, func(to io.Writer) error { return remote.Get(a.Name, to) }); err != nil {
		return false, err
	}
	if !isWhole(draft, a.Name) {
		return false, nil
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
	for _, name := range a.fileNames() {
		if err := remote.Remove(name); err != nil {
			return false, err
		}
	}
	return true, nil
}
