package links

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/transfer"
)

// Taken is a file of a watched folder, open for reading.
type Taken struct {
	transfer.Entry
	io.Reader
	folder transfer.Folder
}

// ErrEnough ends TakeFiles, with no error.
var ErrEnough = errors.New("enough")

// TakeFiles gives take each XML file of a folder, in the order of their names.
func (e Env) TakeFiles(ctx context.Context, location string, take func(*Taken) error) error {
	folder, err := e.OpenOwn(ctx, location)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := folder.List()
	for i := 0; i < len(entries) && err == nil; i++ {
		if strings.EqualFold(path.Ext(entries[i].Name), ".xml") {
			from, to := io.Pipe()
			go func() { to.CloseWithError(folder.Get(entries[i].Name, to)) }()
			f := &Taken{entries[i], from, folder}
			err = take(f)
			f.finish()
		}
	}
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}

// finish reads to the end, so that the connection is free and in step.
func (f *Taken) finish() { _, _ = io.Copy(io.Discard, f) }

// MayBeArriving reports whether a file that is broken may only be incomplete.
func (f *Taken) MayBeArriving() bool { return time.Since(f.Modified).Abs() < 10*time.Minute }

// Remove deletes the file.
func (f *Taken) Remove() error {
	f.finish()
	return f.folder.Remove(f.Name)
}

// MoveTo moves the file into a subfolder, with the time before its name.
func (f *Taken) MoveTo(subfolder string) error {
	f.finish()
	return f.folder.Rename(f.Name, subfolder+"/"+time.Now().Format("20060102150405.000_")+f.Name)
}
