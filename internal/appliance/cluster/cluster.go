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
)

const (
	turnLock  = "postgres.lock"  // exclusive, for starting and stopping
	setupLock = "postgres.setup" // exclusive, for restarts and for work that they must not cut
	usersLock = "postgres.users" // shared by all who hold the cluster
	hostLock  = "postgres.host"  // while it is held, only its holders start the server
	tillsLock = "postgres.tills" // while it is held, the server listens on the address in it
)

// Cluster is a hold on the running private cluster.
type Cluster struct {
	dataDir string
	server  *server

	users, host, tills *os.File // the locks; the last two may be nil
}

// Acquire starts the cluster in a data directory unless it is running, and
// creates it first if there is none.
func Acquire(ctx context.Context, dataDir string) (*Cluster, error) {
	return acquire(ctx, dataDir, func(*Cluster) error { return nil })
}

func acquire(ctx context.Context, dataDir string, prepare func(*Cluster) error) (_ *Cluster, err error) {
	if dataDir, err = filepath.Abs(dataDir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	c := &Cluster{dataDir: dataDir}
	err = c.inTurn(ctx, func() (err error) {
		if c.server, err = openServer(ctx, Dir(dataDir)); err != nil {
			return err
		}
		if c.users, err = c.lock(ctx, usersLock, syscall.LOCK_SH); err != nil {
			return errors.Join(err, c.server.dir.Close())
		}
		return prepare(c)
	})
	if c.users == nil {
		return nil, err
	}
	if err == nil {
		err = c.ensure(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Release())
	}
	return c, nil
}

// Dir returns the folder of the cluster in a data directory.
func Dir(dataDir string) string { return filepath.Join(dataDir, "postgres") }

// ensure returns once the server takes connections.
func (c *Cluster) ensure(ctx context.Context) error {
	const patience = 30 * time.Second
	began := time.Now()
	return poll(ctx, func() (done bool, err error) {
		err = c.inTurn(ctx, func() (err error) {
			if c.host == nil && c.held(hostLock) {
				done, err = c.server.ready(ctx)
				return err
			}
			done = true
			return c.server.start(ctx, c.wanted())
		})
		if err == nil && !done && time.Since(began) > patience && c.server.pid() == 0 {
			err = fmt.Errorf("dimp cluster run does not start the private cluster; %s", c.server.lastWords())
		}
		return done, err
	})
}

// URL is where this process and its children reach the database. There is no
// password: only the data directory's owner can get at the socket.
func (c *Cluster) URL() string { return c.server.url() }

// Program returns the path of one of the cluster's PostgreSQL programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.server.programs, name) }

// Release lets go of the cluster, and stops it if nobody else holds it or this
// is its host.
func (c *Cluster) Release() error {
	return c.inTurn(context.Background(), func() error {
		defer c.server.dir.Close()
		defer c.users.Close()
		defer c.host.Close()
		defer c.tills.Close()
		if c.host == nil && syscall.Flock(int(c.users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
			return nil
		}
		return c.server.stop()
	})
}

// Undisturbed runs work while the server is up, and no other process restarts
// it or runs such work.
func (c *Cluster) Undisturbed(ctx context.Context, work func() error) error {
	// A host must not block on the lock: its holder may have stopped the server.
	return poll(ctx, func() (bool, error) {
		if err := c.ensure(ctx); err != nil {
			return false, err
		}
		brief, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
		defer cancel()
		setup, err := c.lock(brief, setupLock, syscall.LOCK_EX)
		if errors.Is(err, context.DeadlineExceeded) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		defer setup.Close()
		if ready, err := c.server.ready(ctx); !ready {
			return false, err
		}
		return true, work()
	})
}

func (c *Cluster) inTurn(ctx context.Context, work func() error) error {
	turn, err := c.lock(ctx, turnLock, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.Close()
	return work()
}

// held reports whether anyone holds a lock. Ask in turn.
func (c *Cluster) held(name string) bool {
	file, err := os.Open(filepath.Join(c.dataDir, name))
	if err != nil {
		return false
	}
	defer file.Close()
	defer syscall.Flock(int(file.Fd()), syscall.LOCK_UN) //nolint:errcheck // closing does it too, unless a child is being forked
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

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

// poll asks until the answer is yes or an error, or ctx ends.
func poll(ctx context.Context, ask func() (bool, error)) error {
	for {
		if done, err := ask(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func socketURL(dir string) string {
	return "postgres:///postgres?user=dimp&port=5432&sslmode=disable&host=" + (&url.URL{Path: dir}).EscapedPath()
}
