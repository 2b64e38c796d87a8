package bdi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Both ends of the protocol in docs/bdi.md.

type imported struct {
	Summary string `json:"summary"`
}

// Routes returns the receiver's handlers by pattern. The caller checks the token, and reports errors.
func (l *Link) Routes() map[string]func(http.ResponseWriter, *http.Request) error {
	return map[string]func(http.ResponseWriter, *http.Request) error{
		"PUT /bdi/sets/{key}":         exchange(l.begin),
		"POST /bdi/sets/{key}/finish": exchange(l.finish),
		"PUT /bdi/sets/{key}/blocks/{number}": func(w http.ResponseWriter, r *http.Request) (err error) {
			b := block{Interface: r.URL.Query().Get("interface"), SHA256: r.URL.Query().Get("sha256")}
			if b.Number, err = strconv.Atoi(r.PathValue("number")); err != nil {
				return invalid("blocks are numbered from 0")
			} else if b.Content, err = io.ReadAll(http.MaxBytesReader(w, r.Body, largestBlock)); err != nil {
				return err
			}
			return l.put(r.Context(), r.PathValue("key"), b)
		},
		"POST /bdi/modules/{module}/import": func(w http.ResponseWriter, r *http.Request) error {
			summary, err := l.runImporter(r.Context(), r.PathValue("module"))
			return answer(w, imported{summary}, err)
		},
	}
}

func exchange[In header | trailer](handle func(context.Context, string, In) (Receipt, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in); err != nil {
			return invalid("the body is not the JSON that is expected: %v", err)
		}
		receipt, err := handle(r.Context(), r.PathValue("key"), in)
		return answer(w, receipt, err)
	}
}

func answer[T Receipt | imported](w http.ResponseWriter, body T, err error) error {
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(body)
}

type client struct {
	base  *url.URL
	token string
}

// newClient takes the token from the URL's password, if it has one.
func newClient(location, token string) (*client, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("a receiver's URL must look like https://:TOKEN@host:8417")
	}
	password, _ := u.User.Password()
	u.User = nil
	return &client{u, cmp.Or(password, token)}, nil
}

// CheckURL says whether a location can be a receiver's.
func CheckURL(location string) error {
	_, err := newClient(location, "")
	return err
}

var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func call[Out Receipt | imported](ctx context.Context, c *client, patience time.Duration, method, path string, query url.Values, body []byte) (out Out, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	u := c.base.JoinPath("bdi", path)
	u.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := noRedirects.Do(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, largestBlock))
	if response.StatusCode != http.StatusOK {
		var problem struct{ Detail string }
		_ = json.Unmarshal(content, &problem) // the status will do
		return out, fmt.Errorf("%s answers %s: %.1000s", c.base, response.Status, problem.Detail)
	} else if err != nil || query != nil {
		return out, err
	}
	return out, json.Unmarshal(content, &out)
}

// A receiver may take as long as its database does to finish or import a set.
const shortWait, longWait = 5 * time.Minute, 6 * time.Hour

func (c *client) begin(ctx context.Context, key string, h header) (Receipt, error) {
	body, _ := json.Marshal(h) // it has nothing that could fail
	return call[Receipt](ctx, c, shortWait, http.MethodPut, "sets/"+key, nil, body)
}

func (c *client) put(ctx context.Context, key string, b block) error {
	_, err := call[Receipt](ctx, c, shortWait, http.MethodPut, fmt.Sprint("sets/", key, "/blocks/", b.Number), url.Values{"interface": {b.Interface}, "sha256": {b.SHA256}}, b.Content)
	return err
}

func (c *client) finish(ctx context.Context, key string, t trailer) (Receipt, error) {
	body, _ := json.Marshal(t)
	receipt, err := call[Receipt](ctx, c, longWait, http.MethodPost, "sets/"+key+"/finish", nil, body)
	if err == nil && receipt.Set == nil {
		err = fmt.Errorf("%s does not say that it has the set", c.base)
	}
	return receipt, err
}

func (c *client) runImporter(ctx context.Context, module string) (string, error) {
	done, err := call[imported](ctx, c, longWait, http.MethodPost, "modules/"+module+"/import", nil, nil)
	return done.Summary, err
}
