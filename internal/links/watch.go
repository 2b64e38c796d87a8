package links

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/transfer"
)

// Taken is a file of a watched folder, open for reading.
type Taken struct {
	transfer.Entry
	io.Reader
	folder  transfer.Folder
	takenAt time.Time
	idle    time.Duration
}

// ErrEnough is for take to return when it wants no more files. TakeFiles then ends with no error.
var ErrEnough = errors.New("enough")

// watchers has a *transfer.Watcher for each folder that TakeFiles has looked at, to remember how long its files have been still.
var watchers sync.Map

// Look is a watcher's Look that keeps a problem open for each file that is wanted and cannot be taken.
func (e Env) Look(ctx context.Context, watcher *transfer.Watcher, folder transfer.Folder, location string) ([]transfer.Arrival, error) {
	arrivals, err := watcher.Look(folder)
	if err != nil {
		return nil, err
	}
	where := transfer.Redact(location)
	var unusable []problems.Problem
	for _, a := range arrivals {
		if a.State == transfer.CannotBeTaken {
			unusable = append(unusable, problems.Problem{
				Subject: fmt.Sprintf("%s %.200q", where, a.Name),
				Message: fmt.Sprintf("%q in %s is not taken in, since it is %s", a.Name, where, a.Unusable),
				Advice:  "put the file itself there, under a plain name",
			})
		}
	}
	return arrivals, problems.ReplaceAmong(ctx, e.Pool, problems.UnusableFile, where+" ", unusable)
}

// TakeFiles gives take each XML file of a folder, in the order of their names.
func (e Env) TakeFiles(ctx context.Context, location string, take func(*Taken) error) error {
	folder, err := e.OpenOwn(ctx, location)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Files are not left to settle: one that is still being written is broken XML, and MayBeArriving.
	watcher, _ := watchers.LoadOrStore(location, &transfer.Watcher{Extensions: []string{".xml"}})
	arrivals, err := e.Look(ctx, watcher.(*transfer.Watcher), folder, location)
	if err != nil {
		return err
	}
	for _, arrival := range arrivals {
		if arrival.State != transfer.Ready {
			continue
		}
		err := takeFile(folder, arrival, take)
		if errors.Is(err, ErrEnough) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func takeFile(folder transfer.Folder, arrival transfer.Arrival, take func(*Taken) error) error {
	from, to := io.Pipe()
	go func() { to.CloseWithError(folder.Get(arrival.Name, to)) }()
	f := &Taken{Entry: arrival.Entry, Reader: from, folder: folder, takenAt: time.Now(), idle: arrival.Idle}
	err := take(f)
	f.drain()
	return err
}

// drain reads the rest of the file, since the folder takes no other call until the download has ended.
func (f *Taken) drain() { _, _ = io.Copy(io.Discard, f) }

// longestArrival is how long after its last change a file may still be incomplete.
const longestArrival = 10 * time.Minute

// MayBeArriving reports whether a file that is broken may only be incomplete.
func (f *Taken) MayBeArriving() bool { return f.idle < longestArrival }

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
