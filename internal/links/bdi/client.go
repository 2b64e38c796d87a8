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
	"time"
)

// How long a client waits for an answer.
const (
	shortWait = 5 * time.Minute
	// To finish or import a set, a receiver takes as long as its database does.
	longWait = 6 * time.Hour
)

// client is the sender's end of the protocol in docs/bdi.md.
type client struct {
	base  *url.URL
	token string
}

// newClient returns the client of the receiver at a URL. A password in the URL takes the place of token.
func newClient(location, token string) (*client, error) {
	u, err := url.Parse(location)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return nil, errors.New("a receiver's URL must look like https://:TOKEN@host:8417")
	}
	password, _ := u.User.Password()
	u.User = nil
	return &client{base: u, token: cmp.Or(password, token)}, nil
}

// CheckURL returns an error if a location cannot be a receiver's.
func CheckURL(location string) error {
	_, err := newClient(location, "")
	return err
}

var noRedirects = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// call is one request to a receiver. Its path is below /bdi.
type call struct {
	method, path string
	query        url.Values
	body         []byte
	timeout      time.Duration
}

// do makes a call, and returns the body of the answer. Any status but 200 is an error.
func (c *client) do(ctx context.Context, call call) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, call.timeout)
	defer cancel()
	u := c.base.JoinPath("bdi", call.path)
	u.RawQuery = call.query.Encode()
	request, err := http.NewRequestWithContext(ctx, call.method, u.String(), bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := noRedirects.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, largestBlock))
	if response.StatusCode != http.StatusOK {
		var problem struct{ Detail string }
		_ = json.Unmarshal(content, &problem) // if there is no detail, the status will do
		return nil, fmt.Errorf("%s answers %s: %.1000s", c.base, response.Status, problem.Detail)
	}
	return content, err
}

// fetchAnswer makes a call whose answer is JSON.
func fetchAnswer[Answer Receipt | imported](ctx context.Context, c *client, call call) (Answer, error) {
	var answer Answer
	content, err := c.do(ctx, call)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(content, &answer)
	return answer, err
}

func (c *client) begin(ctx context.Context, key string, h header) (Receipt, error) {
	body, err := json.Marshal(h)
	if err != nil {
		return Receipt{}, err
	}
	return fetchAnswer[Receipt](ctx, c, call{method: http.MethodPut, path: "sets/" + key, body: body, timeout: shortWait})
}

func (c *client) put(ctx context.Context, key string, b block) error {
	_, err := c.do(ctx, call{
		method:  http.MethodPut,
		path:    fmt.Sprintf("sets/%s/blocks/%d", key, b.Number),
		query:   url.Values{"interface": {b.Interface}, "sha256": {b.SHA256}},
		body:    b.Content,
		timeout: shortWait,
	})
	return err
}

func (c *client) finish(ctx context.Context, key string, t trailer) (Receipt, error) {
	body, err := json.Marshal(t)
	if err != nil {
		return Receipt{}, err
	}
	path := "sets/" + key + "/finish"
	receipt, err := fetchAnswer[Receipt](ctx, c, call{method: http.MethodPost, path: path, body: body, timeout: longWait})
	if err != nil {
		return Receipt{}, err
	}
	if receipt.Set == nil {
		return Receipt{}, fmt.Errorf("%s does not say that it has the set", c.base)
	}
	return receipt, nil
}

func (c *client) runImporter(ctx context.Context, module string) (string, error) {
	path := "modules/" + module + "/import"
	answer, err := fetchAnswer[imported](ctx, c, call{method: http.MethodPost, path: path, timeout: longWait})
	return answer.Summary, err
}
