package transfer

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"
)

// Long enough for a server to sync a large file.
var idleTimeout = 2 * time.Minute

var errSilent = fmt.Errorf("the server went silent; check it and the network: %w", os.ErrDeadlineExceeded)

// line holds a folder's connections, and cuts them when its context ends or
// the server keeps a call waiting. Read deadlines would not do: SSH reads all
// the time, also while no answer is due.
type line struct {
	ctx context.Context
	cut context.CancelCauseFunc

	mu      sync.Mutex
	waiting bool
	timer   *time.Timer // nil until the first dial, so a local disk may take its time
}

func newLine(ctx context.Context) *line {
	l := &line{}
	l.ctx, l.cut = context.WithCancelCause(ctx)
	return l
}

// wait says whose turn it is, the server's or the caller's, until undone.
func (l *line) wait(onServer bool) (undo func()) {
	l.mu.Lock()
	was := l.waiting
	l.waiting = onServer
	l.mu.Unlock()
	l.progress()
	return func() { l.wait(was) }
}

func (l *line) progress() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.timer == nil:
	case l.waiting:
		l.timer.Reset(idleTimeout)
	default:
		l.timer.Stop()
	}
}

func (l *line) watch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer == nil {
		l.timer = time.AfterFunc(idleTimeout, func() { l.cut(errSilent) })
	}
}

func (l *line) dial(address string) (*conn, error) {
	l.watch()
	c, err := new(net.Dialer).DialContext(l.ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; check the host, the port and the firewall", err)
	}
	return &conn{c, l, context.AfterFunc(l.ctx, func() { _ = c.Close() })}, nil
}

// conn is a TCP connection whose traffic counts as progress.
type conn struct {
	net.Conn
	line    *line
	release func() bool
}

func (c *conn) Read(p []byte) (int, error) {
	defer c.line.progress()
	return c.Conn.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	defer c.line.progress()
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.release()
	return c.Conn.Close()
}

func address(u *url.URL, defaultPort string) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), defaultPort)
	}
	return u.Host
}
