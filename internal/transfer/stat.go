package transfer

import (
	"errors"
	"fmt"
	"io/fs"
)

// entriesOf gives the entries for all among infos but folders.
func entriesOf(infos []fs.FileInfo) (entries []Entry) {
	for _, info := range infos {
		entry := Entry{Name: info.Name(), Size: info.Size(), Modified: info.ModTime()}
		if !info.Mode().IsRegular() {
			entry.Unusable = noFile
		}
		if !info.IsDir() {
			entries = append(entries, entry)
		}
	}
	return entries
}

// sizeOf refuses what is no file: reading a pipe might never end.
func sizeOf(info fs.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%w as a folder, a pipe or a device", fs.ErrExist)
	}
	return info.Size(), nil
}

// checkDir turns what Stat says of the folder into advice.
func checkDir(info fs.FileInfo, err error) error {
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return noFolderError{}
	}
	return err
}

type noFolderError struct{}

func (noFolderError) Error() string { return "no such folder; create it, or correct the path" }
func (noFolderError) Unwrap() error { return fs.ErrNotExist }
