package service

import (
	"context"
	"crypto/rand"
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

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/files"
)

// Upload is a bundle that waits for someone to import it.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`

	at time.Time
}

const mostUploads, uploadsKeptFor = 5, 24 * time.Hour

var uploadID = regexp.MustCompile(`^[A-Z2-7]{26}$`)

func (s *Service) uploadDir(id string) string { return filepath.Join(s.Options.DataDir, "uploads", id) }

// Uploads returns those that wait, the oldest first.
func (s *Service) Uploads() []Upload {
	all := []Upload{}
	entries, _ := os.ReadDir(s.uploadDir("")) // there may be none yet
	for _, entry := range entries {
		if u, err := s.Upload(entry.Name()); err == nil {
			all = append(all, u)
		}
	}
	slices.SortFunc(all, func(a, b Upload) int { return a.at.Compare(b.at) })
	return all
}

// Upload returns one.
func (s *Service) Upload(id string) (Upload, error) {
	if uploadID.MatchString(id) {
		if entries, _ := os.ReadDir(s.uploadDir(id)); len(entries) == 1 && !strings.HasPrefix(entries[0].Name(), ".") {
			if info, err := entries[0].Info(); err == nil {
				return Upload{id, info.Name(), info.Size(), info.ModTime()}, nil
			}
		}
	}
	return Upload{}, fail(ErrNotFound, "that upload has been imported or removed")
}

// Receive stores the bundle in a request: the file of a form, or the whole body
// under the name in the query.
func (s *Service) Receive(w http.ResponseWriter, r *http.Request) (Upload, error) {
	if !s.uploading.TryLock() {
		return Upload{}, fail(ErrBusy, "another upload is in progress; try again once it has ended")
	}
	defer s.uploading.Unlock()
	tooLarge := fail(ErrTooLarge, "the file is larger than the limit of %d MiB; put it in the inbox, or raise max_upload", s.MaxUpload>>20)
	if r.ContentLength > s.MaxUpload {
		return Upload{}, tooLarge
	}
	r.Body = http.MaxBytesReader(w, patient{r.Body, http.NewResponseController(w)}, s.MaxUpload)
	name, content := r.URL.Query().Get("name"), io.Reader(r.Body)
	if form, err := r.MultipartReader(); err == nil {
		for name = ""; name == ""; {
			part, err := form.NextPart()
			if err != nil {
				return Upload{}, fail(ErrInvalid, "no file was chosen")
			}
			name, content = part.FileName(), part
		}
	}
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if !slices.Contains([]string{".zip", ".jar", ".xml"}, strings.ToLower(filepath.Ext(name))) || name[0] == '.' || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl) {
		return Upload{}, fail(ErrInvalid, "a bundle's name must end in .zip, .jar or .xml, and have at most 200 plain characters")
	}
	if err := s.makeRoom(); err != nil {
		return Upload{}, err
	}
	id := rand.Text()
	err := files.MakeDir(s.uploadDir(id))
	if err == nil {
		err = files.Write(filepath.Join(s.uploadDir(id), name), func(to io.Writer) error {
			_, err := io.Copy(to, content)
			return err
		})
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		err = tooLarge
	}
	if err != nil {
		_ = os.RemoveAll(s.uploadDir(id)) // else the next upload does
		return Upload{}, err
	}
	return s.Upload(id)
}

// patient ends an upload that has stalled, since it keeps others out.
type patient struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (p patient) Read(b []byte) (int, error) {
	_ = p.connection.SetReadDeadline(time.Now().Add(time.Minute)) // not every connection has deadlines
	defer func() { _ = p.connection.SetReadDeadline(time.Time{}) }()
	return p.ReadCloser.Read(b)
}

// makeRoom removes what is old or was left half written.
func (s *Service) makeRoom() error {
	entries, _ := os.ReadDir(s.uploadDir(""))
	for _, entry := range entries {
		if u, err := s.Upload(entry.Name()); err != nil || time.Since(u.at) > uploadsKeptFor {
			if err := os.RemoveAll(s.uploadDir(entry.Name())); err != nil {
				return err
			}
		}
	}
	if len(s.Uploads()) >= mostUploads {
		return fail(ErrBusy, "%d uploads wait already; import or remove one first", mostUploads)
	}
	return nil
}

// RemoveUpload drops an upload.
func (s *Service) RemoveUpload(id string) error {
	if _, err := s.Upload(id); err != nil {
		return err
	}
	return os.RemoveAll(s.uploadDir(id))
}

// UploadPlan starts working out what importing an upload would do.
func (s *Service) UploadPlan(ctx context.Context, u Upload) (*Task, error) {
	return s.remembered(ctx, "plan upload "+u.ID, func(ctx context.Context, options dimp.Options, t *Outcome) (err error) {
		t.Preview, err = dimp.Plan(ctx, s.URL, filepath.Join(s.uploadDir(u.ID), u.Name), options)
		return err
	})
}

// ImportUpload starts importing an upload, which then goes to the archive.
func (s *Service) ImportUpload(u Upload, approve bool) (*Task, error) {
	return s.start("import upload "+u.ID, "", func(ctx context.Context, options dimp.Options, t *Outcome) (err error) {
		path := filepath.Join(s.uploadDir(u.ID), u.Name)
		options.Approve = approve
		if t.Result, err = dimp.Import(ctx, s.URL, path, options); err != nil {
			return err
		}
		if err := s.Inbox.Keep(ctx, path, t.Result); err != nil {
			return err
		}
		return errors.Join(os.RemoveAll(s.uploadDir(u.ID)), s.Changed(ctx))
	})
}
