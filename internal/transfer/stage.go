package transfer

import (
	"errors"
	"io"
	"io/fs"
)

// A reader may take a file away as soon as it sees it, so its absence proves nothing.
// To hand one over exactly once: Stage it, commit that, and Reveal it. After a crash,
// start again from whichever of the two the commit calls for.

func staged(name string) string { return ".staged-" + name + ".tmp" }

// Stage puts a file in a folder under a hidden name.
func Stage(f Folder, name string, write func(io.Writer) error) error {
	if err := f.Remove(staged(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.Put(staged(name), write)
}

// Reveal gives a staged file its name, unless that has happened.
func Reveal(f Folder, name string) error {
	err := f.Rename(staged(name), name)
	// Only a missing source says that it has, and FTP gives other causes the same code.
	if err != nil && errors.Is(f.Get(staged(name), io.Discard), fs.ErrNotExist) {
		return nil
	}
	return err
}
