// Package files writes files whole or not at all.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// DraftPrefix starts the name of a file that is still being written.
const DraftPrefix = ".dimp-"

// Write creates or replaces a file, owner-only. Until write has succeeded and
// the disk has it, the content is under a hidden name.
func Write(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // a rename would replace even a device
		return fmt.Errorf("write %s: it is a folder, a link, a pipe or a device; name a file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), DraftPrefix+"*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err)) // without the draft's random name
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	buffered := bufio.NewWriterSize(draft, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := draft.Sync(); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return Rename(draft.Name(), path)
}

// MakeDir creates a folder and those above it, owner-only and so that they
// survive a power cut.
func MakeDir(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

// Rename is os.Rename that survives a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}

// Remove is os.Remove that survives a power cut. A missing file is no error.
func Remove(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
