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
	leave()
}

// folder keeps Folder's promises over any driver.
type folder struct {
	driver
	*line
	location, password string
}

func (f *folder) List() (entries []Entry, err error) {
	err = f.do("list", nil, func() error {
		entries, err = f.list()
		return err
	})
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !listable(e.Name) })
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func (f *folder) Get(name string, to io.Writer) error {
	return f.do("get", []string{name}, func() error {
		size, err := f.size(name)
		if err != nil {
			return err
		}
		got := &meter{line: f.line, to: to}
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
		err := f.fill(draft, write)
		if err == nil {
			err = f.move(draft, name)
		}
		if err != nil {
			_ = f.remove(draft)
		}
		return err
	})
}

// draftOf is the same for each attempt, so that crashes leave no litter, and
// matches no pattern by which a receiver picks up the finished file.
func draftOf(name string) string {
	sum := sha256.Sum256([]byte(path.Base(name)))
	return path.Join(path.Dir(name), fmt.Sprintf(".dimp-%x.part", sum[:8]))
}

func (f *folder) fill(name string, write func(io.Writer) error) error {
	sent := &meter{line: f.line, upload: true}
	err := f.create(name, func(to io.Writer) error {
		defer f.wait(false)()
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
	switch _, err := f.size(name); {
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
	defer f.cut(fs.ErrClosed)
	defer f.wait(true)()
	f.leave() // each call has had its answer, so a failed goodbye loses nothing
	return nil
}

func (f *folder) do(verb string, names []string, call func() error) error {
	defer f.wait(true)()
	err := f.ctx.Err()
	if slices.ContainsFunc(names, func(name string) bool { return !safe(name) }) {
		err = fmt.Errorf("%w: name a file inside the folder, with no backslash or control character", fs.ErrInvalid)
	}
	if err == nil {
		err = call()
	}
	if err == nil {
		return nil
	}
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	return f.explain(verb, strings.Join(quoted, " to "), err)
}

// safe reports whether name stays inside the folder and inside one FTP command.
func safe(name string) bool {
	return name != "." && fs.ValidPath(name) && // which refuses 0xFF, Telnet's escape
		!strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

func listable(name string) bool {
	return safe(name) && name[0] != '.' && !strings.Contains(name, "/")
}

func (f *folder) explain(verb, names string, err error) error {
	if ended := f.ctx.Err(); ended != nil {
		if err = context.Cause(f.ctx); !errors.Is(err, errSilent) && !errors.Is(err, fs.ErrClosed) {
			err = ended
		}
	}
	if names != "" {
		verb += " " + names + " in"
	}
	return fmt.Errorf("%s %s: %w", verb, f.location, masked{err, f.password})
}

// masked hides a password that a server quotes back.
type masked struct {
	error
	password string
}

func (m masked) Unwrap() error { return m.error }

func (m masked) Error() string {
	if m.password == "" {
		return m.error.Error()
	}
	return strings.ReplaceAll(m.error.Error(), m.password, "***")
}

// meter counts what it passes on, until the line is cut.
type meter struct {
	*line
	upload bool // to is the server, not the caller
	to     io.Writer
	bytes  int64
}

func (m *meter) Write(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	defer m.wait(m.upload)()
	n, err := m.to.Write(p)
	m.bytes += int64(n)
	return n, err
}

func (m *meter) expect(size int64) error {
	if m.bytes != size {
		return fmt.Errorf("%d bytes were copied, but the file has %d: it changed or was cut short; try again", m.bytes, size)
	}
	return nil
}
