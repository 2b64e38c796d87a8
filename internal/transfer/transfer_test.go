package transfer_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

var servers = map[string]func(testing.TB) (string, transfer.Options, string){
	"local": func(t testing.TB) (string, transfer.Options, string) {
		dir := t.TempDir()
		return dir, transfer.Options{}, dir
	},
	"sftp": transfertest.SFTP,
	"ftp":  transfertest.FTP,
	"ftps": transfertest.FTPS,
	"implicit": func(t testing.TB) (string, transfer.Options, string) {
		location, o, dir := transfertest.ImplicitFTPS(t)
		u, _ := url.Parse(location)
		set(t, transfer.ImplicitPort, u.Port())
		return location, o, dir
	},
}

// fixture is a folder as dimp sees it, and as the server's disk has it.
type fixture struct {
	transfer.Folder
	dir, location string
	options       transfer.Options
}

var contract = map[string]func(*testing.T, fixture){
	"files arrive whole": func(t *testing.T, f fixture) {
		large := make([]byte, 3<<20+1)
		_, _ = rand.Read(large)
		for name, want := range map[string]string{"empty": "", "~é -l.xml": "a\r\nb\n", "new/large": string(large)} {
			is(t, f.Put(name, text(want)), nil)
			var got bytes.Buffer
			is(t, f.Get(name, &got), nil)
			if stored, _ := os.ReadFile(filepath.Join(f.dir, name)); got.String() != want || string(stored) != want {
				t.Errorf("%s: put %d bytes, stored %d, got %d", name, len(want), len(stored), got.Len())
			}
		}
	},
	"list gives safe regular files": func(t *testing.T, f fixture) {
		then := time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
		for _, name := range []string{"b c.zip", "20010101000000 a", "a", ".hidden", `..\up`, "x\r\nDELE a"} {
			is(t, os.WriteFile(filepath.Join(f.dir, name), []byte("abc"), 0o600), nil)
			is(t, os.Chtimes(filepath.Join(f.dir, name), then, then), nil)
		}
		is(t, os.Mkdir(filepath.Join(f.dir, "folder"), 0o700), nil)
		is(t, os.Symlink("a", filepath.Join(f.dir, "link")), nil)
		got, err := f.List()
		is(t, err, nil)
		equal(t, got, []transfer.Entry{
			{Name: "20010101000000 a", Size: 3, Modified: then},
			{Name: "a", Size: 3, Modified: then},
			{Name: "b c.zip", Size: 3, Modified: then},
		})
	},
	"nothing is overwritten": func(t *testing.T, f fixture) {
		is(t, f.Put("a", text("1")), nil)
		is(t, f.Put("b", text("2")), nil)
		is(t, f.Put("a", text("3")), fs.ErrExist)
		is(t, f.Rename("b", "a"), fs.ErrExist)
		is(t, f.Put("c", func(io.Writer) error { return os.WriteFile(filepath.Join(f.dir, "c"), []byte("4"), 0o600) }), fs.ErrExist)
		equal(t, f.disk(t), map[string]string{"a": "1", "b": "2", "c": "4"})
	},
	"rename and remove": func(t *testing.T, f fixture) {
		for _, name := range []string{"a", "b"} {
			is(t, f.Put(name, text(name)), nil)
			is(t, f.Rename(name, "done/today/"+name), nil)
		}
		is(t, f.Remove("done/today/a"), nil)
		is(t, f.Remove("a"), fs.ErrNotExist)
		is(t, f.Rename("a", "c"), fs.ErrNotExist)
		is(t, f.Get("a", io.Discard), fs.ErrNotExist)
		equal(t, f.disk(t), map[string]string{"done/today/b": "b"})
	},
	"a failed call leaves nothing and the folder usable": func(t *testing.T, f fixture) {
		broken := errors.New("broken")
		is(t, f.Put("a", func(io.Writer) error { return broken }), broken)
		equal(t, f.disk(t), map[string]string{})
		is(t, f.Put("a", text(string(make([]byte, 8<<20)))), nil)
		is(t, f.Get("a", writer(func() error { return broken })), broken)
		is(t, f.Remove("a"), nil)
	},
	"a crash's draft is hidden and replaced": func(t *testing.T, f fixture) {
		var draft string
		is(t, f.Put("a", func(w io.Writer) error {
			_, err := w.Write(make([]byte, 2<<20))
			for draft = range f.disk(t) {
				equal(t, draft[:1], ".")
			}
			return err
		}), nil)
		is(t, os.Rename(filepath.Join(f.dir, "a"), filepath.Join(f.dir, draft)), nil)
		is(t, f.Put("a", text("1")), nil)
		equal(t, f.disk(t), map[string]string{"a": "1"})
	},
	"a file that shrinks is an error": func(t *testing.T, f fixture) {
		path := filepath.Join(f.dir, "a")
		is(t, os.WriteFile(path, nil, 0o600), nil)
		is(t, os.Truncate(path, 1<<30), nil)
		if f.Get("a", writer(func() error { return os.Truncate(path, 0) })) == nil {
			t.Error("a short copy passed")
		}
	},
	"unsafe names are refused": func(t *testing.T, f fixture) {
		is(t, f.Put("a", text("1")), nil)
		for _, name := range []string{"", ".", "../b", f.dir + "/a", `b\c`, "b\r\nDELE a", "b\xff"} {
			is(t, f.Put(name, text("2")), fs.ErrInvalid)
			is(t, f.Get(name, io.Discard), fs.ErrInvalid)
			is(t, f.Rename("a", name), fs.ErrInvalid)
			is(t, f.Remove(name), fs.ErrInvalid)
		}
		equal(t, f.disk(t), map[string]string{"a": "1"})
	},
	"the context aborts a call": func(t *testing.T, f fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		folder, err := transfer.Open(ctx, f.location, f.options)
		is(t, err, nil)
		defer folder.Close()
		is(t, folder.Put("a", func(w io.Writer) error {
			cancel()
			_, err := io.Copy(w, rand.Reader)
			return err
		}), context.Canceled)
		is(t, f.Remove("a"), fs.ErrNotExist)
	},
	"a missing folder is named": func(t *testing.T, f fixture) {
		is(t, refused(t, f.location+"/missing", f.options, "/missing", "no such folder", "create it"), fs.ErrNotExist)
	},
}

func TestContract(t *testing.T) {
	for kind, start := range servers {
		for name, test := range contract {
			t.Run(kind+"/"+name, func(t *testing.T) {
				var f fixture
				var err error
				f.location, f.options, f.dir = start(t)
				f.Folder, err = transfer.Open(t.Context(), f.location, f.options)
				is(t, err, nil)
				test(t, f)
				is(t, f.Close(), nil)
			})
		}
	}
}

func TestLocalFilesAreOwnerOnly(t *testing.T) {
	dir := t.TempDir()
	f, err := transfer.Open(t.Context(), "file://"+dir, transfer.Options{})
	is(t, err, nil)
	defer f.Close()
	is(t, f.Put("new/a", text("1")), nil)
	for name, want := range map[string]fs.FileMode{"new": 0o700, "new/a": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		is(t, err, nil)
		equal(t, info.Mode().Perm(), want)
	}
}

// disk gives the content of each file, hidden ones too.
func (f fixture) disk(t *testing.T) map[string]string {
	found := map[string]string{}
	is(t, fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(f.dir, name))
		found[name] = string(content)
		return err
	}), nil)
	return found
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

type writer func() error

func (w writer) Write(p []byte) (int, error) { return len(p), w() }

func set[T any](t testing.TB, variable *T, value T) {
	was := *variable
	*variable = value
	t.Cleanup(func() { *variable = was })
}

func is(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
