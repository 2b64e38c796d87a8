package access_test

import (
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/console/access"
)

const (
	sharedToken = "the-operators-token"
	refused     = "refused"
)

// server is a gate on a data directory, with a clock that the test moves.
type server struct {
	t       *testing.T
	dataDir string
	now     time.Time
	gate    *access.Gate
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t *testing.T) *server {
	s := &server{t: t, dataDir: t.TempDir(), now: time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC)}
	s.restart(sharedToken)
	return s
}

func (s *server) restart(token string) {
	s.gate = &access.Gate{
		Token:  token,
		People: access.PeopleIn(s.dataDir),
		Log:    slog.New(slog.DiscardHandler),
		Now:    func() time.Time { return s.now },
	}
	s.gate.PruneSessions()
}

func requestWith(cookie *http.Cookie) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.AddCookie(cookie)
	return r
}

func (s *server) signIn(token string) *http.Cookie {
	s.t.Helper()
	w := httptest.NewRecorder()
	must(s.t, s.gate.SignIn(w, httptest.NewRequest(http.MethodPost, access.SignInPath, nil), token))
	return w.Result().Cookies()[0]
}

// expect checks whom the gate takes a cookie for.
func (s *server) expect(cookie *http.Cookie, want string) {
	s.t.Helper()
	got := refused
	note := func(_ http.ResponseWriter, r *http.Request) { got = audit.Person(r.Context()) }
	s.gate.Guard(http.HandlerFunc(note)).ServeHTTP(httptest.NewRecorder(), requestWith(cookie))
	if got != want {
		s.t.Errorf("the cookie is taken for %q, want %q", got, want)
	}
}

func TestASessionOutlastsARestartAndEndsAfterTwelveHours(t *testing.T) {
	s := newServer(t)
	cookie := s.signIn(sharedToken)
	s.now = s.now.Add(12*time.Hour - time.Second)
	s.restart(sharedToken)
	s.expect(cookie, "the shared operator token")
	s.now = s.now.Add(time.Second)
	s.expect(cookie, refused)
}

func TestSigningOutEndsOnlyThatSession(t *testing.T) {
	s := newServer(t)
	first, second := s.signIn(sharedToken), s.signIn(sharedToken)
	must(t, s.gate.SignOut(httptest.NewRecorder(), requestWith(first)))
	s.expect(first, refused)
	s.restart(sharedToken)
	s.expect(first, refused)
	s.expect(second, "the shared operator token")
}

func TestChangingATokenEndsItsSessionsForGood(t *testing.T) {
	s := newServer(t)
	cookie := s.signIn(sharedToken)
	s.restart("another-token")
	s.expect(cookie, refused)
	s.restart(sharedToken)
	s.expect(cookie, refused)
}

func TestRevokingEndsSessionsAndOnlyDigestsAreKept(t *testing.T) {
	s := newServer(t)
	command := access.PeopleIn(s.dataDir) // as another process would
	added, err := command.Add(t.Context(), " Night  manager ", access.Operator, s.now)
	must(t, err)
	cookie := s.signIn(added.Token)
	s.expect(cookie, "Night manager")

	must(t, filepath.WalkDir(s.dataDir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		if kept := path + string(content); strings.Contains(kept, added.Token) || strings.Contains(kept, cookie.Value) {
			t.Errorf("%s gives a secret away", path)
		}
		return err
	}))

	_, err = command.Revoke("night manager")
	must(t, err)
	_, err = command.Add(t.Context(), "Night manager", access.Operator, s.now)
	must(t, err)
	s.expect(cookie, refused)
}

func TestSigningInWorksWhenNothingCanBeSaved(t *testing.T) {
	s := newServer(t)
	must(t, os.Mkdir(filepath.Join(s.dataDir, "access"), 0o700))
	must(t, os.WriteFile(filepath.Join(s.dataDir, "access", "sessions"), nil, 0o600)) // where the folder should be
	cookie := s.signIn(sharedToken)
	s.expect(cookie, "the shared operator token")
	must(t, s.gate.SignOut(httptest.NewRecorder(), requestWith(cookie)))
	s.expect(cookie, refused)
}

func TestATokensOldestSessionMakesRoom(t *testing.T) {
	s := newServer(t)
	var cookies []*http.Cookie
	for range 101 {
		s.now = s.now.Add(time.Second)
		cookies = append(cookies, s.signIn(sharedToken))
	}
	s.expect(cookies[0], refused)
	s.expect(cookies[1], "the shared operator token")
}

func TestNamesThatAreRefused(t *testing.T) {
	people := access.PeopleIn(t.TempDir())
	_, err := people.Add(t.Context(), "Café desk", access.Reader, time.Now())
	must(t, err)
	for name, want := range map[string]error{
		"CAFÉ DESK": access.ErrNameTaken, "": access.ErrBadPerson, "..": access.ErrBadPerson, "a\x1b[2J": access.ErrBadPerson,
		"The shared operator token": access.ErrBadPerson, "user root": access.ErrBadPerson, strings.Repeat("n", 61): access.ErrBadPerson,
	} {
		if _, err := people.Add(t.Context(), name, access.Reader, time.Now()); !errors.Is(err, want) {
			t.Errorf("%q: %v, want %v", name, err, want)
		}
	}
	if listed, err := people.List(); len(listed) != 1 || err != nil {
		t.Error(listed, err)
	}
}
