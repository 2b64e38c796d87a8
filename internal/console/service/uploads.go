package service

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links"
)

// Upload is a bundle that waits for someone to import it.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`

	received time.Time
}

const (
	// uploadsFolder is in the data directory. Each upload is the one file in a folder that is named by its ID.
	uploadsFolder = "uploads"
	maxUploads    = 5
)

// uploadID matches what rand.Text makes, and so nothing that could lead out of uploadsFolder.
var uploadID = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (s *Service) uploadDir(id string) string {
	return filepath.Join(s.Options.DataDir, uploadsFolder, id)
}

func (s *Service) uploadPath(u Upload) string { return filepath.Join(s.uploadDir(u.ID), u.Name) }

// uploadEntries lists uploadsFolder, which need not exist yet.
func (s *Service) uploadEntries() []os.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(s.Options.DataDir, uploadsFolder))
	return entries
}

// Uploads returns the uploads that wait, the oldest first.
func (s *Service) Uploads() []Upload {
	all := []Upload{}
	for _, entry := range s.uploadEntries() {
		if u, err := s.Upload(entry.Name()); err == nil {
			all = append(all, u)
		}
	}
	slices.SortFunc(all, func(a, b Upload) int { return a.received.Compare(b.received) })
	return all
}

// Upload returns the upload with an ID, if it is complete.
func (s *Service) Upload(id string) (Upload, error) {
	notFound := fail(ErrNotFound, "that upload has been imported or removed")
	if !uploadID.MatchString(id) {
		return Upload{}, notFound
	}
	entries, _ := os.ReadDir(s.uploadDir(id))
	if len(entries) != 1 || strings.HasPrefix(entries[0].Name(), ".") { // a hidden file is still being written
		return Upload{}, notFound
	}
	info, err := entries[0].Info()
	if err != nil {
		return Upload{}, notFound
	}
	return Upload{ID: id, Name: info.Name(), Size: info.Size(), received: info.ModTime()}, nil
}

// Receive stores the bundle in a request: the file of a form, or the whole body
// under the name in the query.
func (s *Service) Receive(w http.ResponseWriter, r *http.Request) (Upload, error) {
	if !s.lockUploading() {
		return Upload{}, fail(ErrBusy, "another upload is in progress; try again once it has ended")
	}
	defer s.uploading.Unlock()
	tooLarge := fail(ErrTooLarge,
		"the file is larger than the limit of %d MiB; whoever looks after the server can put it in the inbox", s.MaxUpload>>20)
	if r.ContentLength > s.MaxUpload {
		return Upload{}, tooLarge
	}
	r.Body = http.MaxBytesReader(w, deadlineReader{r.Body, http.NewResponseController(w)}, s.MaxUpload)
	name, content, err := fileInRequest(r)
	if err != nil {
		return Upload{}, err
	}
	name = name[strings.LastIndexAny(name, `/\`)+1:] // some browsers send the whole path
	if !isBundleName(name) {
		return Upload{},
			fail(ErrInvalid, "a bundle's name must end in .zip, .jar, .xml, .csv or .xlsx, and have at most 200 plain characters")
	}
	if err := s.makeRoom(); err != nil {
		return Upload{}, err
	}
	id := rand.Text()
	err = s.writeUpload(id, name, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
	if err != nil {
		_ = os.RemoveAll(s.uploadDir(id)) // if this fails, the next upload removes it
		if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
			return Upload{}, tooLarge
		}
		return Upload{}, err
	}
	return s.Upload(id)
}

// lockUploading takes the lock of the one upload at a time. It waits a little, because
// after a double click the request that the browser has dropped still holds it.
func (s *Service) lockUploading() bool {
	for range 40 {
		if s.uploading.TryLock() {
			return true
		}
		time.Sleep(50 * time.Millisecond)
	}
	return false
}

// fileInRequest returns the first file of a form, or the body of any other request.
func fileInRequest(r *http.Request) (name string, content io.Reader, _ error) {
	form, err := r.MultipartReader()
	if err != nil {
		return r.URL.Query().Get("name"), r.Body, nil //nolint:nilerr // it is not a form
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return "", nil, fail(ErrInvalid, "no file was chosen")
		}
		if part.FileName() != "" {
			return part.FileName(), part, nil
		}
	}
}

func isBundleName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	if !slices.Contains([]string{".zip", ".jar", ".xml", ".csv", ".xlsx"}, extension) {
		return false
	}
	return !strings.HasPrefix(name, ".") && len(name) <= 200 && !strings.ContainsFunc(name, unicode.IsControl)
}

func (s *Service) writeUpload(id, name string, write func(io.Writer) error) error {
	defer s.handOverUploads() // also after a failure, which leaves uploadsFolder behind
	if err := files.MakeDir(s.uploadDir(id)); err != nil {
		return err
	}
	return files.Write(filepath.Join(s.uploadDir(id), name), write)
}

// handOverUploads keeps a server that runs as root from locking the data directory's owner out of the uploads.
func (s *Service) handOverUploads() {
	if err := cluster.HandOver(s.Options.DataDir, uploadsFolder); err != nil {
		s.Log.Warn("the uploads were not given to the owner of the data directory", "error", err)
	}
}

// deadlineReader fails if a request's body brings nothing for a minute. There is
// only one upload at a time, so one that has stalled would keep all others out.
type deadlineReader struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (r deadlineReader) Read(b []byte) (int, error) {
	_ = r.connection.SetReadDeadline(time.Now().Add(time.Minute)) // not every connection has deadlines
	defer func() { _ = r.connection.SetReadDeadline(time.Time{}) }()
	return r.ReadCloser.Read(b)
}

// makeRoom removes the uploads that are old or were left half written, and if need be
// one that was only kept in case it should be forced. It fails if too many remain.
func (s *Service) makeRoom() error {
	for _, entry := range s.uploadEntries() {
		u, err := s.Upload(entry.Name())
		if err == nil && time.Since(u.received) <= inbox.UploadLifetime {
			continue
		}
		if err := s.removeUnlessImporting(entry.Name()); err != nil && !errors.Is(err, links.ErrConflict) {
			return err
		}
	}
	waiting := s.Uploads()
	if len(waiting) < maxUploads {
		return nil
	}
	if i := slices.IndexFunc(waiting, s.wasRepeat); i >= 0 {
		return s.removeUnlessImporting(waiting[i].ID)
	}
	return fail(ErrBusy, "%d uploads wait already; import or remove one first", maxUploads)
}

// RemoveUpload drops an upload, unless it is being imported.
func (s *Service) RemoveUpload(id string) error {
	if _, err := s.Upload(id); err != nil {
		return err
	}
	return s.removeUnlessImporting(id)
}

func (s *Service) removeUnlessImporting(id string) error {
	s.mutex.Lock() // so that no import starts meanwhile
	defer s.mutex.Unlock()
	if s.runningTask(importTitle(id)) != nil {
		return fail(links.ErrConflict, "that upload is being imported, so it cannot be removed; the import can be undone once it has ended")
	}
	return os.RemoveAll(s.uploadDir(id))
}

// DropIfDuplicate removes a new upload if another waits with the same name and
// content. It returns the one that stays.
func (s *Service) DropIfDuplicate(u Upload) Upload {
	for _, other := range s.Uploads() {
		if other.ID == u.ID {
			break // the rest are newer
		}
		if other.Name != u.Name || other.Size != u.Size {
			continue
		}
		if sameContent(s.uploadPath(other), s.uploadPath(u)) && s.RemoveUpload(u.ID) == nil {
			return other
		}
	}
	return u
}

// sameContent reports whether two files can be read, and have the same bytes.
func sameContent(path, otherPath string) bool {
	digest, err := digestOfFile(path)
	otherDigest, otherErr := digestOfFile(otherPath)
	return err == nil && otherErr == nil && digest == otherDigest
}

func digestOfFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}
