package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const token, readToken = "the-operators-token", "the-readers-token"

// site is a server on a store of its own, with its jobs running.
type site struct {
	*storetest.Store
	t      *testing.T
	server *serve.Server
	url    string
	log    logged
}

type logged struct {
	sync.Mutex
	text strings.Builder
}

func (l *logged) Write(b []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(b)
}

func (l *logged) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T, flags ...string) *site {
	s := &site{Store: storetest.New(t), t: t}
	config := settings.New(all.Links()...)
	usual := []string{
		"--data-dir", t.TempDir(), "--config", "/dev/null", "--time-zone", "America/Chicago",
		"--store-id", "04241", "--read-token", readToken, "--inbox-settle", "0s",
	}
	must(t, config.Flags().Parse(append(usual, flags...)))
	must(t, config.Load())
	s.Options = config.Import
	var err error
	ctx, stop := context.WithCancel(t.Context())
	s.server, err = serve.New(ctx, config, s.URL, slog.New(slog.NewTextHandler(&s.log, nil)))
	must(t, err)
	must(t, s.server.Runner.Declare(ctx, true))
	var running sync.WaitGroup
	running.Go(func() { _ = s.server.Runner.Serve(ctx) })
	handler, done := s.server.Handler(ctx, token)
	web := httptest.NewServer(handler)
	t.Cleanup(func() {
		stop()
		web.Close()
		done()
		running.Wait()
		s.server.Close()
	})
	s.url = web.URL
	return s
}

var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type answer struct {
	*http.Response
	body string
}

// ask sends a request such as "GET /", with pairs of header names and values.
func (s *site) ask(line string, body []byte, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, bytes.NewReader(body))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(s.t, err)
	return answer{response, string(content)}
}

// call is ask with the token, for an answer that must have a status and some texts.
func (s *site) call(line string, body []byte, status int, texts ...string) answer {
	s.t.Helper()
	a := s.ask(line, body, "Authorization", "Bearer "+token)
	if a.StatusCode != status {
		s.t.Fatalf("%s: %s: %.500s", line, a.Status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			s.t.Errorf("%s lacks %s:\n%.1500s", line, text, a.body)
		}
	}
	return a
}

func (s *site) upload(name string, files storetest.Files) string {
	s.t.Helper()
	var u struct{ ID string }
	created := s.call("POST /api/v1/uploads?name="+name, storetest.Zip(files), http.StatusCreated)
	must(s.t, json.Unmarshal([]byte(created.body), &u))
	return "/api/v1/uploads/" + u.ID
}

const fill, delta = "KillAndFill", "DeltaIncremental"

func items(method, records string) storetest.Files {
	return storetest.Files{"Item.xml": storetest.XML("ItemImport", method, records)}
}
