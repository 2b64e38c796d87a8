package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/dimp/dimp/internal/console/access"
)

// A form is acted on once, however often the browser sends it. Each time a page is
// rendered, its forms get a new stamp in a hidden field. A request with the same session,
// address, stamp and values as an earlier one is given that one's answer.

const (
	stampField = "_stamp"
	// actedCookie changes with each action. Nothing reads it, but a browser then drops the
	// pages that it keeps for Back, which would offer what has been done already.
	actedCookie = "dimp_acted"

	maxSubmissions = 1000
	// pageLifetime is how long an answer is kept that is not a redirect. That covers a
	// double click, and still lets a person try again what has failed.
	pageLifetime = 3 * time.Second
)

var postFormTag = regexp.MustCompile(`<form [^>]*method="post"[^>]*>`)

// stampForms adds a new stamp to the forms of a page. Users' text is escaped, so it cannot pass for a form.
func stampForms(page []byte) []byte {
	field := `<input type="hidden" name="` + stampField + `" value="` + rand.Text() + `">`
	return postFormTag.ReplaceAll(page, []byte("${0}"+field))
}

// submission is a form that has been sent, and the answer to it. It is an http.ResponseWriter.
type submission struct {
	key [sha256.Size]byte
	// done is closed once the answer is complete.
	done   chan struct{}
	status int
	header http.Header
	body   bytes.Buffer
}

func (s *submission) Header() http.Header         { return s.header }
func (s *submission) WriteHeader(status int)      { s.status = status }
func (s *submission) Write(b []byte) (int, error) { return s.body.Write(b) }

func (s *submission) sendAnswer(w http.ResponseWriter) {
	maps.Copy(w.Header(), s.header.Clone())
	http.SetCookie(w, &http.Cookie{Name: actedCookie, Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	w.WriteHeader(cmp.Or(s.status, http.StatusOK))
	_, _ = w.Write(s.body.Bytes()) // the browser may be gone
}

// submissions are the latest forms that have been sent, the oldest first.
type submissions struct {
	mutex sync.Mutex
	all   []*submission
}

func (s *submissions) findOrAdd(key [sha256.Size]byte) (_ *submission, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, earlier := range s.all {
		if earlier.key == key {
			return earlier, true
		}
	}
	if len(s.all) >= maxSubmissions {
		s.all = slices.Delete(s.all, 0, 1)
	}
	added := &submission{key: key, done: make(chan struct{}), header: http.Header{}}
	s.all = append(s.all, added)
	return added, false
}

func (s *submissions) forget(old *submission) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *submission) bool { return other == old })
}

// once passes a stamped form to a handler only the first time that it comes. Any other
// request is passed on as it is. So is a form with a file, which is too large to compare.
func (s *Site) once(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session := access.SessionIn(r.Context())
		isForm := r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/x-www-form-urlencoded"
		if session == "" || !isForm || r.PostFormValue(stampField) == "" {
			handle(w, r)
			return
		}
		key := sha256.Sum256([]byte(session + " " + r.URL.RequestURI() + " " + r.PostForm.Encode()))
		first, isRepeat := s.submissions.findOrAdd(key)
		if !isRepeat {
			s.carryOut(first, r, handle)
		}
		select {
		case <-first.done:
			first.sendAnswer(w)
		case <-r.Context().Done():
		}
	}
}

// carryOut has a handler answer a submission. A browser drops its first request at the
// second click, so only the server's end may stop the handler.
func (s *Site) carryOut(first *submission, r *http.Request, handle http.HandlerFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	stopWatching := context.AfterFunc(s.Life, cancel)
	defer stopWatching()
	defer func() {
		close(first.done)
		if first.status != http.StatusSeeOther {
			time.AfterFunc(pageLifetime, func() { s.submissions.forget(first) })
		}
	}()
	handle(first, r.WithContext(ctx))
}
