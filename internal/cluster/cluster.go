// Package cluster runs dimp's private PostgreSQL cluster from the system's
// programs. It starts on demand, is shared by the commands that run at once,
// and stops when the last of them lets go.
//
// Two file locks arrange that, and the kernel drops them however a process
// ends. Each user holds a shared lock on postgres.users. Starting and stopping
// happen under an exclusive lock on postgres.lock.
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

// Cluster is a hold on the running private cluster.
type Cluster struct {
	dataDir string
	server  *server
	users   *os.File
}

// Acquire starts the cluster in a data directory unless it is running, and
// creates it first if there is none.
func Acquire(ctx context.Context, dataDir string) (_ *Cluster, err error) {
	if dataDir, err = filepath.Abs(dataDir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	c := &Cluster{dataDir: dataDir}
	turn, err := c.lock(ctx, "postgres.lock", syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	if c.server, err = openServer(ctx, filepath.Join(dataDir, "postgres")); err != nil {
		return nil, err
	}
	if c.users, err = c.lock(ctx, "postgres.users", syscall.LOCK_SH); err != nil {
		return nil, errors.Join(err, c.server.dir.Close())
	}
	if err := c.server.start(ctx); err != nil {
		return nil, errors.Join(err, c.leave())
	}
	return c, nil
}

// URL is where this process and its children reach the database. There is no
// password: only the data directory's owner can get at the socket.
func (c *Cluster) URL() string { return c.server.url() }

// Program returns the path of one of the cluster's PostgreSQL programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.server.programs, name) }

// Release lets go of the cluster, and stops it if nobody else holds it.
func (c *Cluster) Release() error {
	turn, err := c.lock(context.Background(), "postgres.lock", syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.Close()
	return c.leave()
}

func (c *Cluster) leave() error {
	defer c.server.dir.Close()
	defer c.users.Close()
	if syscall.Flock(int(c.users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil
	}
	return c.server.stop()
}

func (c *Cluster) lock(ctx context.Context, name string, how int) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(c.dataDir, name), os.O_CREATE|os.O_RDWR, 0o600)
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
