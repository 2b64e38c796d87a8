package transfer

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dimp/dimp/internal/files"
)

// local is the driver for a folder of this machine.
type local struct{ dir string }

func openLocal(dir string) (driver, error) {
	return local{dir}, checkDir(os.Stat(dir))
}

func (l local) path(name string) string { return filepath.Join(l.dir, name) }

func (l local) list() ([]Entry, error) {
	found, err := os.ReadDir(l.dir)
	if err != nil {
		return nil, err
	}
	var infos []fs.FileInfo
	for _, entry := range found {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) { // it has just been moved
			continue
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return entriesOf(infos), nil
}

func (l local) size(name string) (int64, error) { return sizeOf(os.Stat(l.path(name))) }

func (l local) read(name string, to io.Writer) error {
	file, err := os.Open(l.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// files.Write will not do here: a crash would leave its random name behind.
func (l local) create(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(l.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	return file.Sync()
}

func (l local) makeDir(name string) error    { return files.MakeDir(l.path(name)) }
func (l local) rename(from, to string) error { return files.Rename(l.path(from), l.path(to)) }
func (l local) remove(name string) error     { return os.Remove(l.path(name)) }
func (l local) quit()                        {}
