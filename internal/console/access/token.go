package access

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dimp/dimp/internal/files"
)

// Token returns the setting if there is one, and else the token in a data
// directory, which it makes up the first time.
func Token(setting, dataDir string) (string, error) {
	if setting != "" {
		return setting, nil
	}
	path := filepath.Join(dataDir, "token")
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := create(path); err != nil {
			return "", fmt.Errorf("make a token: %w", err)
		}
	}
	content, err := os.ReadFile(path)
	if token := strings.TrimSpace(string(content)); token != "" || err != nil {
		return token, err
	}
	return "", fmt.Errorf("%s is empty; remove it to have a new token made", path)
}

// create lets the first of several processes win.
func create(path string) error {
	draft := filepath.Join(filepath.Dir(path), files.DraftPrefix+rand.Text())
	defer os.Remove(draft)
	if err := files.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := files.Write(draft, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, rand.Text())
		return err
	}); err != nil {
		return err
	}
	if err := os.Link(draft, path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
