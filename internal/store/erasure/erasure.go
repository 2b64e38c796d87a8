// Package erasure removes a customer or an employee from the database and from
// rejects, and remembers that without their ID.
//
// All that it removes is found by the digest of the ID. So a restore can erase
// the same people again, when nobody knows their IDs any more.
package erasure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/files"
)

// Person is a customer or an employee.
type Person struct {
	Type dto.Type
	ID   string
}

// TrimmedID is the ID without the white space around it, which does not make it another person's.
func (p Person) TrimmedID() string { return strings.Trim(p.ID, " \t\r\n") }

// Is reports whether two are the same person.
func (p Person) Is(other Person) bool {
	return p.Type == other.Type && p.TrimmedID() == other.TrimmedID()
}

// digest is what SQL has as sha256(salt || dimp.person_key(type, id)).
func (p Person) digest(salt []byte) [sha256.Size]byte {
	key := sha256.Sum256([]byte(strings.ToLower(string(p.Type)) + "\x00" + p.TrimmedID()))
	return sha256.Sum256(slices.Concat(salt, key[:8]))
}

// Erasure is a row of dimp.erasure.
type Erasure struct {
	Type   dto.Type  `json:"type"`
	Salt   []byte    `json:"salt"`
	Digest []byte    `json:"digest"`
	At     time.Time `json:"erased_at"`
	By     string    `json:"erased_by"`
	// Bundles has the SHA-256 of the bundles that had come by then, but whose dates do not show that.
	Bundles []string `json:"bundles"`
}

// List is some erasures.
type List []Erasure

// With returns the erasures of both lists, each once.
func (l List) With(more List) List {
	all := slices.Concat(l, more)
	slices.SortFunc(all, func(a, b Erasure) int { return a.At.Compare(b.At) })
	return slices.CompactFunc(all, func(a, b Erasure) bool { return a.At.Equal(b.At) && slices.Equal(a.Digest, b.Digest) })
}

// copyIn returns the path of the list's copy in a data directory. That outlives the database.
func copyIn(dataDir string) string { return filepath.Join(dataDir, "erasures", "erasures.json") }

// Load returns the erasures that a migrated database or a data directory knows of. dataDir may be "".
func Load(ctx context.Context, db database.Session, dataDir string) (List, error) {
	rows, _ := db.Query(ctx, "select type, salt, digest, erased_at, erased_by, bundles from dimp.erasure")
	stored, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Erasure])
	if err != nil {
		return nil, err
	}
	copied, err := LoadCopy(dataDir)
	return copied.With(stored), err
}

// LoadCopy returns the erasures that a data directory knows of. dataDir may be "".
func LoadCopy(dataDir string) (List, error) {
	if dataDir == "" {
		return nil, nil
	}
	path := copyIn(dataDir)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, content)
}

// Parse reads a copy of the list. The path is for the error.
func Parse(path string, content []byte) (list List, _ error) {
	err := json.Unmarshal(content, &list)
	isDamaged := func(e Erasure) bool { return len(e.Digest) != sha256.Size || !e.Type.IsPersonal() }
	if err != nil || slices.ContainsFunc(list, isDamaged) {
		return nil, fmt.Errorf("%s is damaged, so it is not known who was erased; replace it with another copy, or remove it", path)
	}
	return list, nil
}

// Write writes a copy of the list.
func (l List) Write(to io.Writer) error { return json.NewEncoder(to).Encode(l) }

// SaveCopy writes the list into a data directory, unless that is "" or the list is empty.
func (l List) SaveCopy(dataDir string) error {
	if dataDir == "" || len(l) == 0 {
		return nil
	}
	if err := files.MakeDir(filepath.Dir(copyIn(dataDir))); err != nil {
		return err
	}
	return files.Write(copyIn(dataDir), l.Write)
}
