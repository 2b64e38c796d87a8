package transfer

import (
	"errors"
	"io"
	"io/fs"
)

// Staging hands files over exactly once. It says how a file's hidden name is made from its real one.
//
// A reader may take a file away as soon as it sees it, so a file's absence does not prove that it
// was never sent. Therefore: Stage the file, record that in the database, and Reveal it. After a
// crash, Stage it again if there is no record, and Reveal it again if there is one.
type Staging struct{ Prefix, Suffix string }

var defaultStaging = Staging{Prefix: ".staged-", Suffix: ".tmp"}

func (s Staging) hidden(name string) string { return s.Prefix + name + s.Suffix }

// Stage puts a file in a folder under its hidden name, in place of any that a crash has left.
func (s Staging) Stage(f Folder, name string, write func(io.Writer) error) error {
	if err := f.Remove(s.hidden(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.Put(s.hidden(name), write)
}

// Reveal gives a staged file its real name. If that has happened before, it reports false and no error.
func (s Staging) Reveal(f Folder, name string) (renamed bool, _ error) {
	err := f.Rename(s.hidden(name), name)
	if err == nil {
		return true, nil
	}
	// FTP gives one code to a missing file and to other refusals, so look for the staged file itself.
	if errors.Is(f.Get(s.hidden(name), io.Discard), fs.ErrNotExist) {
		return false, nil
	}
	return false, err
}

// Stage is Staging.Stage with the usual hidden name.
func Stage(f Folder, name string, write func(io.Writer) error) error {
	return defaultStaging.Stage(f, name, write)
}

// Reveal is Staging.Reveal with the usual hidden name.
func Reveal(f Folder, name string) error {
	_, err := defaultStaging.Reveal(f, name)
	return err
}
