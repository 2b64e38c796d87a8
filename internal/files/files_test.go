package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWriteIsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "bundle.zip")
	for _, step := range []struct {
		text string
		err  error
		want string
	}{{"first", nil, "first"}, {strings.Repeat("half", 1<<16), io.ErrUnexpectedEOF, "first"}, {"second", nil, "second"}} {
		err := Write(path, func(to io.Writer) error {
			_, err := io.WriteString(to, step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		left, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != step.want || len(left) != 1 {
			t.Errorf("got %v and %.20q in %v, want %v and %q", err, got, left, step.err, step.want)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is not owner-only: %v, %v", info, err)
	}
}

func TestWriteRefusesWhatCannotBeAFile(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{filepath.Join(dir, "missing", "bundle.zip"), dir, pipe} {
		err := Write(path, func(io.Writer) error { return nil })
		if err == nil || !strings.HasPrefix(err.Error(), "write "+path+": ") || strings.Contains(err.Error(), ".dimp-") {
			t.Errorf("got %v", err)
		}
	}
}
