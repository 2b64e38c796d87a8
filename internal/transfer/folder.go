package transfer

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
)

// driver is what a protocol provides. Names are checked, and relative to the
// folder. A missing file is fs.ErrNotExist.
type driver interface {
	list() ([]Entry, error)
	size(name string) (int64, error)
	read(name string, to io.Writer) error
	create(name string, write func(io.Writer) error) error
	makeDir(name string) error
	rename(from, to string) error
	remove(name string) error
	quit()
}

// folder keeps Folder's promises over any driver.
type folder struct {
	driver
	*watchdog
	location, password string
}

func (f *folder) List() ([]Entry, error) {
	entries, err := f.ListAll()
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Unusable != "" || isHidden(e.Name) }), err
}

func (f *folder) IsRemote() bool {
	_, isLocal := f.driver.(local)
	return !isLocal
}

func (f *folder) ListAll() (entries []Entry, err error) {
	err = f.do("list", nil, func() error {
		entries, err = f.list()
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		if !isPlainName(e.Name) {
			entries[i].Unusable = badName
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func (f *folder) Get(name string, to io.Writer) error {
	return f.do("get", []string{name}, func() error {
		size, err := f.size(name)
		if err != nil {
			return err
		}
		got := &countingWriter{watchdog: f.watchdog, to: to}
		if err := f.read(name, got); err != nil {
			return err
		}
		return got.expect(size)
	})
}

func (f *folder) Put(name string, write func(io.Writer) error) error {
	return f.do("put", []string{name}, func() error {
		if err := f.prepare(name); err != nil {
			return err
		}
		draft := draftOf(name)
		_ = f.remove(draft) // left by a crash; if it stays and matters, create fails
		if err := f.fill(draft, write); err != nil {
			_ = f.remove(draft)
			return err
		}
		if err := f.move(draft, name); err != nil {
			_ = f.remove(draft)
			return err
		}
		return nil
	})
}

// DraftPattern matches the hidden names under which Put writes.
const DraftPattern = ".dimp-*.part"

// draftOf returns the name under which a file is written. It is the same for each attempt, so that
// crashes leave no litter, and it
// matches no pattern by which a receiver picks up the finished file.
func draftOf(name string) string {
	sum := sha256.Sum256([]byte(path.Base(name)))
	return path.Join(path.Dir(name), fmt.Sprintf(".dimp-%x.part", sum[:8]))
}

// fill creates a file, and checks that all of it has arrived.
func (f *folder) fill(name string, write func(io.Writer) error) error {
	sent := &countingWriter{watchdog: f.watchdog, upload: true}
	err := f.create(name, func(to io.Writer) error {
		defer f.setWaiting(false)()
		sent.to = to
		buffered := bufio.NewWriterSize(sent, 1<<20) // enough for SFTP to overlap its packets
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if err != nil {
		return err
	}
	size, err := f.size(name)
	if err != nil {
		return err
	}
	return sent.expect(size)
}

func (f *folder) Rename(from, to string) error {
	return f.do("rename", []string{from, to}, func() error {
		if _, err := f.size(from); err != nil {
			return err
		}
		return f.move(from, to)
	})
}

func (f *folder) move(from, to string) error {
	if err := f.prepare(to); err != nil {
		return err
	}
	return f.rename(from, to)
}

// prepare checks that name is free, and creates its folder.
func (f *folder) prepare(name string) error {
	_, err := f.size(name)
	switch {
	case err == nil:
		return fs.ErrExist
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case path.Dir(name) == ".":
		return nil
	}
	return f.makeDir(path.Dir(name))
}

func (f *folder) Remove(name string) error {
	return f.do("remove", []string{name}, func() error {
		if _, err := f.size(name); err != nil { // FTP refuses a missing file and a protected one alike
			return err
		}
		return f.remove(name)
	})
}

func (f *folder) Close() error {
	defer f.abort(fs.ErrClosed)
	defer f.setWaiting(true)()
	f.quit() // each call has had its answer, so a failed goodbye loses nothing
	return nil
}

// do makes one call to the driver, unless a name is unsafe or the folder's context has ended.
func (f *folder) do(verb string, names []string, call func() error) error {
	defer f.setWaiting(true)()
	for _, name := range names {
		if !isSafe(name) {
			return f.explain(verb, names, errUnsafeName)
		}
	}
	if err := f.ctx.Err(); err != nil {
		return f.explain(verb, names, err)
	}
	if err := call(); err != nil {
		return f.explain(verb, names, err)
	}
	return nil
}

var errUnsafeName = fmt.Errorf("%w: name a file inside the folder, with no backslash or control character", fs.ErrInvalid)

// isSafe reports whether name stays inside the folder and inside one FTP command.
func isSafe(name string) bool {
	return name != "." && fs.ValidPath(name) && // which refuses 0xFF, Telnet's escape
		!strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

// Why an Entry is unusable.
const (
	badName = "named with a backslash, a control character or bytes that are not UTF-8"
	noFile  = "a symbolic link or a special file"
)

func isPlainName(name string) bool { return isSafe(name) && !strings.Contains(name, "/") }

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// explain says in an error what was being done, and where.
func (f *folder) explain(verb string, names []string, err error) error {
	// Once the connections have been closed, the reason for that says more than the driver's error.
	if f.ctx.Err() != nil {
		err = context.Cause(f.ctx)
		if !errors.Is(err, errSilent) && !errors.Is(err, fs.ErrClosed) {
			err = f.ctx.Err()
		}
	}
	if len(names) > 0 {
		var quoted []string
		for _, name := range names {
			quoted = append(quoted, fmt.Sprintf("%q", name))
		}
		verb += " " + strings.Join(quoted, " to ") + " in"
	}
	return fmt.Errorf("%s %s: %w", verb, f.location, maskedError{err, f.password})
}

// maskedError hides a password that a server quotes back.
type maskedError struct {
	error
	password string
}

func (m maskedError) Unwrap() error { return m.error }

func (m maskedError) Error() string {
	if m.password == "" {
		return m.error.Error()
	}
	return strings.ReplaceAll(m.error.Error(), m.password, "***")
}

// countingWriter counts what it passes on, until the watchdog aborts.
type countingWriter struct {
	*watchdog
	upload bool // to is the server, not the caller
	to     io.Writer
	bytes  int64
}

func (m *countingWriter) Write(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	defer m.setWaiting(m.upload)()
	n, err := m.to.Write(p)
	m.bytes += int64(n)
	return n, err
}

func (m *countingWriter) expect(size int64) error {
	if m.bytes != size {
		return fmt.Errorf("%d bytes were copied, but the file has %d: it changed or was cut short; try again", m.bytes, size)
	}
	return nil
}
