package settings

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/settings/value"
)

func (s *Settings) declareFleet(f *pflag.FlagSet) {
	c := &s.Fleet
	f.StringVar(&c.Bus.URL, "fleet-url", "", "`URL` of the hub, or of a NATS cluster's servers with commas between")
	f.Var(value.Path(&c.Bus.Credentials), "fleet-credentials", "the `file` that dimp fleet enrol wrote, or head office's")
	f.Var(value.Path(&c.Bus.CA), "fleet-ca", "`file` of certificates that the hub is checked against (default: the system's)")
	f.Var(value.Duration(&c.Heartbeat, 30*time.Second), "fleet-heartbeat",
		"how often a store says that it is there; after three misses it is silent")
	f.Var(value.Duration(&c.Retention, 30*value.Day), "fleet-retention", "how long the hub keeps a bundle")
	f.Var(value.Count(&c.Bus.Replicas, 0), "fleet-replicas", "copies of a new stream (default: 3 in a cluster)")
	f.Var(value.Path(&c.SigningKey), "fleet-signing-key",
		"`file` with the seed of an existing cluster's account, or of its signing key, to enrol stores with")
	f.StringVar(&c.Account, "fleet-account", "", "that account's public `key`, if the seed is a signing key's")
	value.Secret(f, "fleet-url")
}

func (s *Settings) completeFleet() error {
	c := &s.Fleet
	c.Dir = filepath.Join(s.DataDir, "fleet")
	if c.Heartbeat < 100*time.Millisecond {
		return errors.New("fleet_heartbeat must be 100ms or more")
	}
	if c.Retention < time.Second || c.Retention > 365*value.Day {
		return errors.New("fleet_retention must be from 1s to 365d")
	}
	return nil
}
