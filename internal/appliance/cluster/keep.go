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

	"github.com/dimp/dimp/internal/retry"
)

// Host is Acquire for the process that the server is to belong to. That matters under systemd,
// which ends all that a unit has started, so a server that runs in another cgroup is restarted.
// Until Release no other process starts the server, so the caller must call Keep.
// The entrance is that of Listen, given early to save a restart.
func Host(ctx context.Context, dataDir string, entrance Entrance) (*Cluster, error) {
	c, err := acquire(ctx, dataDir, func(c *Cluster) (err error) {
		c.host, err = c.lock(ctx, hostLock, syscall.LOCK_SH)
		if err != nil {
			return err
		}
		return c.requestEntrance(ctx, entrance)
	})
	if err != nil {
		return nil, err
	}
	inOtherCgroup := func() (bool, error) { return cgroup(c.server.pid()) != cgroup(os.Getpid()), nil }
	if err := c.restartIf(ctx, inOtherCgroup); err != nil {
		return nil, errors.Join(err, c.Release())
	}
	return c, nil
}

// restartIf restarts the server if needed says so. It calls needed under the control lock.
func (c *Cluster) restartIf(ctx context.Context, needed func() (bool, error)) error {
	err := c.Undisturbed(ctx, func() error {
		return c.withControl(ctx, func() error {
			if yes, err := needed(); !yes || err != nil {
				return err
			}
			return c.server.stop()
		})
	})
	if err != nil {
		return err
	}
	return c.ensureRunning(ctx)
}

func cgroup(pid int) string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // without cgroups, all are alike
	return string(groups)
}

// Listen opens the cluster on a TCP address until Release, restarting it if it listens elsewhere
// or has another certificate. The latest entrance holds. With no address it is closed to TCP,
// unless another process has asked for one. Listen returns the address in force.
func (c *Cluster) Listen(ctx context.Context, entrance Entrance) (inForce string, _ error) {
	err := c.restartIf(ctx, func() (bool, error) {
		if err := c.requestEntrance(ctx, entrance); err != nil {
			return false, err
		}
		inForce = c.requestedAddress()
		if inForce != c.server.address() {
			return true, nil
		}
		return c.server.hasOtherCertificate()
	})
	if err != nil {
		return inForce, err
	}
	// A server whose address is taken starts without TCP. Find out why.
	if entrance.Address != "" && c.server.address() == "" {
		if err := checkListen(entrance.Address); err != nil {
			return inForce, fmt.Errorf("tills cannot be let in; choose another till_listen: %w", err)
		}
	}
	return inForce, nil
}

// requestEntrance leaves an entrance where whoever starts the server finds it. The address goes into the tills' lock file.
func (c *Cluster) requestEntrance(ctx context.Context, entrance Entrance) (err error) {
	address := entrance.Address
	if address == "" {
		return nil
	}
	if err := c.server.keepCertificate(entrance.Certificate); err != nil {
		return err
	}
	if c.tills == nil {
		c.tills, err = c.lock(ctx, tillsLock, syscall.LOCK_SH)
		if err != nil {
			return err
		}
	}
	if _, err := c.tills.WriteAt([]byte(address), 0); err != nil {
		return err
	}
	return c.tills.Truncate(int64(len(address)))
}

// requestedAddress returns the address that a running process has asked for. Call it under the control lock.
func (c *Cluster) requestedAddress() string {
	if !c.isLocked(tillsLock) {
		return ""
	}
	address, _ := os.ReadFile(filepath.Join(c.dataDir, tillsLock)) // isLocked has just opened it
	return string(address)
}

// Keep starts the server again whenever it dies, until ctx ends.
func (c *Cluster) Keep(ctx context.Context, log *slog.Logger) {
	const usualDelay = 250 * time.Millisecond
	const delayAfterFailure = 5 * time.Second
	delay := usualDelay
	for {
		if err := retry.Wait(ctx, delay); err != nil {
			return
		}
		delay = usualDelay
		if err := c.revive(ctx, log); err != nil && ctx.Err() == nil {
			log.Error("the private cluster is not in order", "error", err)
			delay = delayAfterFailure
		}
	}
}

// revive starts the server if it has stopped. It also restarts one that runs without
// TCP because its address was taken, once that address is free.
func (c *Cluster) revive(ctx context.Context, log *slog.Logger) error {
	var down bool
	err := c.withControl(ctx, func() error {
		down = c.server.pid() == 0
		address := c.requestedAddress()
		if down || address == "" || c.server.address() != "" {
			return nil
		}
		if err := checkListen(address); err != nil {
			return fmt.Errorf("tills cannot be let in: %w", err)
		}
		down = true
		return c.server.stop()
	})
	if err != nil || !down {
		return err
	}
	log.Warn("the private cluster has stopped")
	if err := c.ensureRunning(ctx); err != nil {
		return err
	}
	log.Info("the private cluster is running again")
	return nil
}
