package links

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/dimp/dimp/internal/transfer"
)

// Taken is a file of a watched folder, open for reading.
type Taken struct {
	transfer.Entry
	io.Reader
	folder  transfer.Folder
	takenAt time.Time
}

// ErrEnough is for take to return when it wants no more files. TakeFiles then ends with no error.
var ErrEnough = errors.New("enough")

// TakeFiles gives take each XML file of a folder, in the order of their names.
func (e Env) TakeFiles(ctx context.Context, location string, take func(*Taken) error) error {
	folder, err := e.OpenOwn(ctx, location)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Files are not left to settle: one that is still being written is broken XML, and MayBeArriving.
	watcher := transfer.Watcher{Extensions: []string{".xml"}}
	arrivals, err := watcher.Look(folder)
	if err != nil {
		return err
	}
	for _, arrival := range arrivals {
		if arrival.State != transfer.Ready {
			continue
		}
		err := takeFile(folder, arrival.Entry, take)
		if errors.Is(err, ErrEnough) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func takeFile(folder transfer.Folder, entry transfer.Entry, take func(*Taken) error) error {
	from, to := io.Pipe()
	go func() { to.CloseWithError(folder.Get(entry.Name, to)) }()
	f := &Taken{Entry: entry, Reader: from, folder: folder, takenAt: time.Now()}
	err := take(f)
	f.drain()
	return err
}

// drain reads the rest of the file, since the folder takes no other call until the download has ended.
func (f *Taken) drain() { _, _ = io.Copy(io.Discard, f) }

// longestArrival is how long after its last change a file may still be incomplete.
const longestArrival = 10 * time.Minute

// MayBeArriving reports whether a file that is broken may only be incomplete.
func (f *Taken) MayBeArriving() bool { return time.Since(f.Modified).Abs() < longestArrival }

// Remove deletes the file.
func (f *Taken) Remove() error {
	f.drain()
	return f.folder.Remove(f.Name)
}

// ArchivedName is the file's name with the time before it.
func (f *Taken) ArchivedName() string { return f.takenAt.Format("20060102150405.000_") + f.Name }

// MoveTo moves the file into a subfolder, under its ArchivedName.
func (f *Taken) MoveTo(subfolder string) error {
	f.drain()
	return f.folder.Rename(f.Name, subfolder+"/"+f.ArchivedName())
}
