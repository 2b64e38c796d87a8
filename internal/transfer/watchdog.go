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

// idleTimeout is how long a server may be silent. It is long enough to sync a large file.
var idleTimeout = 2 * time.Minute

var errSilent = fmt.Errorf("the server went silent; check it and the network: %w", os.ErrDeadlineExceeded)

// watchdog closes a folder's connections when its context ends, or when the server
// keeps a call waiting for too long. Read deadlines would not do: SSH reads all
// the time, also while no answer is due.
type watchdog struct {
	ctx   context.Context
	abort context.CancelCauseFunc

	mu      sync.Mutex
	waiting bool        // whether dimp is waiting for the server
	timer   *time.Timer // nil until the first dial, so a local disk may take its time
}

func newWatchdog(ctx context.Context) *watchdog {
	ctx, abort := context.WithCancelCause(ctx)
	return &watchdog{ctx: ctx, abort: abort}
}

// setWaiting says whether dimp is waiting for the server, until undo is called. Only
// that time counts as silence, and not the time that the caller's own code takes.
func (w *watchdog) setWaiting(onServer bool) (undo func()) {
	w.mu.Lock()
	was := w.waiting
	w.waiting = onServer
	w.mu.Unlock()
	w.progress()
	return func() { w.setWaiting(was) }
}

// progress starts the count of silence anew.
func (w *watchdog) progress() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.timer == nil:
	case w.waiting:
		w.timer.Reset(idleTimeout)
	default:
		w.timer.Stop()
	}
}

// start sets the timer going, unless it is already.
func (w *watchdog) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil {
		w.timer = time.AfterFunc(idleTimeout, func() { w.abort(errSilent) })
	}
}

func (w *watchdog) dial(address string) (*conn, error) {
	w.start()
	c, err := new(net.Dialer).DialContext(w.ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; check the host, the port and the firewall", err)
	}
	release := context.AfterFunc(w.ctx, func() { _ = c.Close() })
	return &conn{Conn: c, watchdog: w, release: release}, nil
}

// conn is a TCP connection whose traffic counts as progress.
type conn struct {
	net.Conn
	watchdog *watchdog
	release  func() bool // keeps the watchdog from closing it again
}

func (c *conn) Read(p []byte) (int, error) {
	defer c.watchdog.progress()
	return c.Conn.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	defer c.watchdog.progress()
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.release()
	return c.Conn.Close()
}

func hostAndPort(u *url.URL, defaultPort string) string {
	if u.Port() == "" {
		return net.JoinHostPort(u.Hostname(), defaultPort)
	}
	return u.Host
}
