package access

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dimp/dimp/internal/appliance/cluster"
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
		if err := createToken(path); err != nil {
			return "", fmt.Errorf("make a token: %w", err)
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if token == "" {
		return "", fmt.Errorf("%s is empty; remove it to have a new token made", path)
	}
	return token, nil
}

// createToken writes a random token to a draft, and links that to path. A link
// replaces nothing, so if several processes do this at once, all get the first one's token.
func createToken(path string) error {
	dataDir := filepath.Dir(path)
	if err := files.MakeDir(dataDir); err != nil {
		return err
	}
	draftName := files.DraftPrefix + rand.Text()
	draft := filepath.Join(dataDir, draftName)
	defer os.Remove(draft)
	err := files.Write(draft, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, rand.Text())
		return err
	})
	if err != nil {
		return err
	}
	// If this is root, the service's user must still be able to read the token.
	if err := cluster.HandOver(dataDir, draftName); err != nil {
		return err
	}
	err = os.Link(draft, path)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}
