package access

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/files"
)

// accessFolder is where, in the data directory, people's tokens and the sessions are kept. They are not in
// the database: a restore would bring back what has been revoked, and an outage would lock everybody out.
const accessFolder = "access"

var errNoDataDir = errors.New("there is no data directory to keep it in; set data_dir")

// digestOf returns what is kept in place of a secret.
func digestOf(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(digest[:])
}

// folder keeps a JSON file for each of some secrets, named by the secret's digest. A file is
// written once and later removed, so several processes can share the folder without a lock.
type folder[Entry any] struct {
	dataDir, name string
}

func (f folder[Entry]) path(digest string) string {
	return filepath.Join(f.dataDir, accessFolder, f.name, digest)
}

// read returns an entry, and whether there is one.
func (f folder[Entry]) read(digest string) (entry Entry, found bool, err error) {
	if f.dataDir == "" {
		return entry, false, nil
	}
	content, err := os.ReadFile(f.path(digest))
	if errors.Is(err, os.ErrNotExist) {
		return entry, false, nil
	}
	if err != nil {
		return entry, false, err
	}
	if err := json.Unmarshal(content, &entry); err != nil {
		return entry, false, fmt.Errorf("%s is damaged; remove it: %w", f.path(digest), err)
	}
	return entry, true, nil
}

// readAll returns the entries by their digests. With an error, it still returns those that it could read.
func (f folder[Entry]) readAll() (map[string]Entry, error) {
	entries := map[string]Entry{}
	if f.dataDir == "" {
		return entries, nil
	}
	listing, err := os.ReadDir(f.path(""))
	if errors.Is(err, os.ErrNotExist) {
		return entries, nil
	}
	failures := []error{err}
	for _, file := range listing {
		if strings.HasPrefix(file.Name(), files.DraftPrefix) {
			continue
		}
		entry, found, err := f.read(file.Name())
		failures = append(failures, err)
		if found {
			entries[file.Name()] = entry
		}
	}
	return entries, errors.Join(failures...)
}

func (f folder[Entry]) write(digest string, entry Entry) error {
	if f.dataDir == "" {
		return errNoDataDir
	}
	if err := files.MakeDir(f.path("")); err != nil {
		return err
	}
	err := files.Write(f.path(digest), func(w io.Writer) error { return json.NewEncoder(w).Encode(entry) })
	// If this is root, the service's user must still be able to read the folder.
	return errors.Join(err, cluster.HandOver(f.dataDir, accessFolder))
}

// remove needs no free space, so access can be ended while the disk is full.
func (f folder[Entry]) remove(digest string) error { return files.Remove(f.path(digest)) }
