package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

const serviceUser = 65534

// newServiceAppliance returns an appliance whose data directory is not root's, although the test is.
func newServiceAppliance(t *testing.T) *appliance {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	a := newAppliance(t, t.TempDir(), "")
	must(t, os.Chown(a.data, serviceUser, serviceUser))
	return a
}

// expectHandedOver checks that a file or folder in the data directory is the service user's, with all that is in it.
func (a *appliance) expectHandedOver(name string) {
	a.t.Helper()
	must(a.t, filepath.Walk(filepath.Join(a.data, name), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != serviceUser {
			a.t.Errorf("%s is still root's", path)
		}
		return err
	}))
}

func TestRootHandsOverANewToken(t *testing.T) {
	t.Parallel()
	a := newServiceAppliance(t)
	a.run("token")
	a.expectHandedOver("token")
	a.run("token", "add", "Night manager")
	a.expectHandedOver("access")
}

func TestRootHandsOverTheFleetsFiles(t *testing.T) {
	t.Parallel()
	a := newServiceAppliance(t)
	hub := a.start("fleet", "hub", "--listen", "127.0.0.1:0")
	a.expectHandedOver("fleet/admin.creds")
	a.run("fleet", "enrol", "1", filepath.Join(t.TempDir(), "store.creds"))
	a.expectHandedOver("fleet/enrolled")
	a.run("fleet", "retire", "1")
	a.expectHandedOver("fleet/retired")
	must(t, hub.stop(syscall.SIGTERM))
	a.expectHandedOver("fleet")
}
