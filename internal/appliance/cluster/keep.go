package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Host is Acquire for the process that the server is to belong to, because
// systemd ends all that a unit has started. It takes over a server of another
// cgroup. Until Release, other processes leave starting to it, so it must Keep.
// The address is that of Listen, given early to save a restart.
func Host(ctx context.Context, dataDir, address string) (*Cluster, error) {
	c, err := acquire(ctx, dataDir, func(c *Cluster) (err error) {
		if c.host, err = c.lock(ctx, hostLock, syscall.LOCK_SH); err != nil {
			return err
		}
		return c.want(ctx, address)
	})
	if err != nil {
		return nil, err
	}
	if err := c.restartIf(ctx, func() (bool, error) { return cgroup(c.server.pid()) != cgroup(os.Getpid()), nil }); err != nil {
		return nil, errors.Join(err, c.Release())
	}
	return c, nil
}

func (c *Cluster) restartIf(ctx context.Context, needed func() (bool, error)) error {
	err := c.Undisturbed(ctx, func() error {
		return c.inTurn(ctx, func() error {
			if yes, err := needed(); !yes || err != nil {
				return err
			}
			return c.server.stop()
		})
	})
	if err != nil {
		return err
	}
	return c.ensure(ctx)
}

func cgroup(pid int) string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // without cgroups, all are alike
	return string(groups)
}

// Listen opens the cluster on a TCP address until Release, restarting it if it
// listens elsewhere. The latest address holds. With "" it is closed to TCP,
// unless another process has asked for an address. Listen returns the one in force.
func (c *Cluster) Listen(ctx context.Context, address string) (inForce string, _ error) {
	err := c.restartIf(ctx, func() (bool, error) {
		err := c.want(ctx, address)
		inForce = c.wanted()
		return inForce != c.server.address(), err
	})
	if err == nil && address != "" && c.server.address() == "" {
		if err = canListen(address); err != nil {
			err = fmt.Errorf("tills cannot be let in; choose another till_listen: %w", err)
		}
	}
	return inForce, err
}

func (c *Cluster) want(ctx context.Context, address string) (err error) {
	if address == "" {
		return nil
	}
	if c.tills == nil {
		if c.tills, err = c.lock(ctx, tillsLock, syscall.LOCK_SH); err != nil {
			return err
		}
	}
	if _, err := c.tills.WriteAt([]byte(address), 0); err != nil {
		return err
	}
	return c.tills.Truncate(int64(len(address)))
}

// wanted returns the address that a running process has asked for. Ask in turn.
func (c *Cluster) wanted() string {
	if !c.held(tillsLock) {
		return ""
	}
	address, _ := os.ReadFile(filepath.Join(c.dataDir, tillsLock)) // held has just opened it
	return string(address)
}

// Keep starts the server again whenever it dies, until ctx ends.
func (c *Cluster) Keep(ctx context.Context, log *slog.Logger) {
	const often, afterFailure = 250 * time.Millisecond, 5 * time.Second
	for pause := often; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = often
		if err := c.revive(ctx, log); err != nil && ctx.Err() == nil {
			log.Error("the private cluster is not in order", "error", err)
			pause = afterFailure
		}
	}
}

func (c *Cluster) revive(ctx context.Context, log *slog.Logger) error {
	var down bool
	err := c.inTurn(ctx, func() error {
		down = c.server.pid() == 0
		if address := c.wanted(); !down && address != "" && c.server.address() == "" { // it was taken at the last start
			if err := canListen(address); err != nil {
				return fmt.Errorf("tills cannot be let in: %w", err)
			}
			down = true
			return c.server.stop()
		}
		return nil
	})
	if err != nil || !down {
		return err
	}
	log.Warn("the private cluster has stopped")
	if err := c.ensure(ctx); err != nil {
		return err
	}
	log.Info("the private cluster is running again")
	return nil
}
