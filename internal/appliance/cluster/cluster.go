// Package cluster runs dimp's private PostgreSQL cluster from the system's
// programs. It starts on demand, is shared by the commands that run at once,
// and stops when the last of them lets go.
//
// File locks arrange that, and the kernel drops them however a process ends.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dimp/dimp/internal/retry"
	"github.com/dimp/dimp/internal/waiting"
)

// The lock files in the data directory.
const (
	controlLock = "postgres.lock"  // exclusive, for starting and stopping
	setupLock   = "postgres.setup" // exclusive, for restarts and for work that they must not cut
	usersLock   = "postgres.users" // shared by all who use the cluster
	hostLock    = "postgres.host"  // while it is held, only its holders start the server
	tillsLock   = "postgres.tills" // while it is held, the server listens on the address in it
)

// Cluster is one user's share in the private cluster, which keeps it running until Release.
type Cluster struct {
	dataDir string
	server  *server
	waits   waiting.Listener

	users, host, tills *os.File // the locks that it holds; host and tills may be nil
}

// Acquire starts the cluster in a data directory unless it is running, and
// creates it first if there is none.
func Acquire(ctx context.Context, dataDir string) (*Cluster, error) {
	return acquire(ctx, dataDir, func(*Cluster) error { return nil })
}

// acquire is Acquire, and calls prepare under the control lock before the server is started.
func acquire(ctx context.Context, dataDir string, prepare func(*Cluster) error) (*Cluster, error) {
	dataDir, err := filepath.Abs(dataDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	c := &Cluster{dataDir: dataDir, waits: waiting.ListenerOf(ctx)}
	err = c.withControl(ctx, func() error {
		if err := c.join(ctx); err != nil {
			return err
		}
		return prepare(c)
	})
	if c.users == nil { // it has not joined, so there is nothing to release
		return nil, err
	}
	if err != nil {
		return nil, errors.Join(err, c.Release())
	}
	if err := c.ensureRunning(ctx); err != nil {
		return nil, errors.Join(err, c.Release())
	}
	return c, nil
}

// join opens or creates the cluster's directory, and counts this process among its users.
func (c *Cluster) join(ctx context.Context) (err error) {
	c.server, err = openServer(ctx, Dir(c.dataDir))
	if err != nil {
		return err
	}
	c.users, err = c.lock(ctx, usersLock, syscall.LOCK_SH)
	if err != nil {
		return errors.Join(err, c.server.dir.Close())
	}
	return nil
}

// Dir returns the folder of the cluster in a data directory.
func Dir(dataDir string) string { return filepath.Join(dataDir, "postgres") }

// ensureRunning returns once the server takes connections. It starts the server, unless
// another process is the host: then it waits for that one to do so.
func (c *Cluster) ensureRunning(ctx context.Context) error {
	const longestWaitForHost = 30 * time.Second
	began := time.Now()
	defer c.waits.Begin("the private cluster to take connections; " + c.server.path(logName) + " says what it is doing")()
	return poll(ctx, func() (running bool, err error) {
		err = c.withControl(ctx, func() (err error) {
			if c.host == nil && c.isLocked(hostLock) {
				running, err = c.server.ready(ctx)
				return err
			}
			running = true
			return c.server.start(ctx, c.requestedAddress())
		})
		if err != nil || running {
			return running, err
		}
		if time.Since(began) > longestWaitForHost && c.server.pid() == 0 {
			return false, fmt.Errorf("dimp cluster run does not start the private cluster; %s", c.server.logEnding())
		}
		return false, nil
	})
}

// URL is where this process and its children reach the database. There is no
// password: only the data directory's owner can get at the socket.
func (c *Cluster) URL() string { return c.server.url() }

// Program returns the path of one of the cluster's PostgreSQL programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.server.programs, name) }

// Release lets go of the cluster. It stops the server if this is its last user or its host.
func (c *Cluster) Release() error {
	return c.withControl(context.Background(), func() error {
		defer c.server.dir.Close()
		defer c.users.Close()
		defer c.host.Close()
		defer c.tills.Close()
		defer c.waits.Begin("the private cluster to stop")()
		if c.host != nil {
			return c.server.stop()
		}
		othersRemain := syscall.Flock(int(c.users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
		if othersRemain {
			return nil
		}
		return c.server.stop()
	})
}

// Undisturbed runs work while the server is up, and no other process restarts
// it or runs such work.
func (c *Cluster) Undisturbed(ctx context.Context, work func() error) error {
	endWait := c.waits.Begin("another dimp to finish migrating or restarting the private cluster")
	defer endWait()
	// A host must not block on the lock: its holder may have stopped the server.
	return poll(ctx, func() (bool, error) {
		if err := c.ensureRunning(ctx); err != nil {
			return false, err
		}
		lockCtx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
		defer cancel()
		setup, err := c.lock(lockCtx, setupLock, syscall.LOCK_EX)
		if errors.Is(err, context.DeadlineExceeded) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		defer setup.Close()
		if ready, err := c.server.ready(ctx); !ready {
			return false, err
		}
		endWait()
		return true, work()
	})
}

// withControl runs work under the control lock, so that no other process starts or stops the server meanwhile.
func (c *Cluster) withControl(ctx context.Context, work func() error) error {
	endWait := c.waits.Begin("another dimp to finish starting or stopping the private cluster")
	control, err := c.lock(ctx, controlLock, syscall.LOCK_EX)
	endWait()
	if err != nil {
		return err
	}
	defer control.Close()
	return work()
}

// isLocked reports whether anyone holds a lock. It finds out by taking the lock for a
// moment, so call it only under the control lock, or two callers would see each other.
func (c *Cluster) isLocked(name string) bool {
	file, err := os.Open(filepath.Join(c.dataDir, name))
	if err != nil {
		return false
	}
	defer file.Close()
	defer syscall.Flock(int(file.Fd()), syscall.LOCK_UN) //nolint:errcheck // closing does it too, unless a child is being forked
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

// lock waits for a lock file, which is held until the returned file is closed.
func (c *Cluster) lock(ctx context.Context, name string, how int) (*os.File, error) {
	file, err := openFor(ownerOf(c.dataDir), filepath.Join(c.dataDir, name), os.O_RDWR)
	if err != nil {
		return nil, fmt.Errorf("the data directory cannot be used: %w", err)
	}
	err = poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// poll calls check until that reports true or fails, or ctx ends.
func poll(ctx context.Context, check func() (bool, error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := retry.Wait(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
}

func socketURL(dir string) string {
	return "postgres:///postgres?user=dimp&port=5432&sslmode=disable&host=" + (&url.URL{Path: dir}).EscapedPath()
}
