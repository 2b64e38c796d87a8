package backup

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/internal/transfer"
)

// A backup from before an erasure has the person, and does not know of the erasure. So the
// list of erasures has a copy beside the backups, for a restore on another machine.

// Erasures returns the list that is beside the backups, if there is one.
func (l Location) Erasures(ctx context.Context) (list erasure.List, _ error) {
	err := l.withFolder(ctx, func(folder transfer.Folder, _ []string) (err error) {
		list, _, err = l.readErasures(folder)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return list, err
}

// erasuresLayout names the list's copy. A folder never replaces a file, so each version has a name of its own.
const erasuresLayout = "erasures-20060102T150405.000Z.json"

// readErasures returns what all versions of the list have, and their names.
func (l Location) readErasures(folder transfer.Folder) (all erasure.List, names []string, _ error) {
	entries, err := folder.List()
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		if _, err := time.Parse(erasuresLayout, entry.Name); err != nil {
			continue
		}
		var content bytes.Buffer
		if err := folder.Get(entry.Name, &content); err != nil {
			return nil, nil, err
		}
		list, err := erasure.Parse(l.Path(entry.Name), content.Bytes())
		if err != nil {
			return nil, nil, err
		}
		all = all.With(list)
		names = append(names, entry.Name)
	}
	return all, names, nil
}

// NoteErasures adds to the list beside the backups, and returns their names, the oldest first.
// A location without backups needs no list.
func (l Location) NoteErasures(ctx context.Context, list erasure.List) (backups []string, _ error) {
	err := l.withFolder(ctx, func(folder transfer.Folder, names []string) error {
		backups = names
		if len(names) == 0 {
			return nil
		}
		earlier, outdated, err := l.readErasures(folder)
		if err != nil {
			return err
		}
		if err := folder.Put(time.Now().UTC().Format(erasuresLayout), earlier.With(list).Write); err != nil {
			return err
		}
		for _, name := range outdated {
			_ = folder.Remove(name) // it does no harm, and is tried again the next time
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) && !l.Remote() {
		return nil, nil
	}
	return backups, err
}

// knownErasures returns those that a restore must not take back.
func (d *Database) knownErasures(ctx context.Context) (erasure.List, error) {
	var hasTable bool
	if err := d.Conn.QueryRow(ctx, "select to_regclass('dimp.erasure') is not null").Scan(&hasTable); err != nil {
		return nil, err
	}
	if !hasTable {
		copied, err := erasure.LoadCopy(d.DataDir)
		return copied.With(d.Erasures), err
	}
	known, err := erasure.Load(ctx, d.Conn, d.DataDir)
	return known.With(d.Erasures), err
}

// Has reports whether a backup has a row that one of some traces matches.
func (d *Database) Has(ctx context.Context, file *os.File, traces []erasure.Trace) (bool, error) {
	args := []string{"--data-only", "--file=-"}
	for _, trace := range traces {
		args = append(args, "--table="+trace.Table)
	}
	script, to := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		to.CloseWithError(archive{file, d}.read(ctx, to, nil, args...))
	}()
	defer func() {
		_ = script.Close() // never fails, and ends pg_restore
		<-ended
	}()

	const longestRow = 64 << 20
	lines := bufio.NewScanner(script)
	lines.Buffer(nil, longestRow)
	var current *erasure.Trace // that of the table whose rows are being read
	for lines.Scan() {
		line := lines.Text()
		switch {
		case current == nil:
			i := slices.IndexFunc(traces, func(t erasure.Trace) bool { return strings.HasPrefix(line, "COPY "+t.Schema+"."+t.Table+" ") })
			if i >= 0 {
				current = &traces[i]
			}
		case line == `\.`:
			current = nil
		case current.Row.MatchString(line):
			return true, nil
		}
	}
	return false, lines.Err()
}
