package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/store/importlog"
)

// joinFleet takes head office's bundles and orders until ctx ends.
func (s *Server) joinFleet(ctx context.Context) error {
	c, store := s.Settings.Fleet, s.Env.StoreID
	if c.Bus.URL == "" {
		return nil
	}
	holder, err := c.Holder()
	switch {
	case err != nil:
		return err
	case holder != "" && holder != store:
		return fmt.Errorf("fleet_credentials are those of store %s, and store_id is %q; set it, or enrol this store", holder, store)
	case store == "" || store == dto.AllStores:
		s.Log.Warn("with no store_id, the console shows the fleet but no bundle comes from it")
		return nil
	}
	if store, err = fleet.StoreID(store); err != nil {
		return err
	}
	return (&fleet.Agent{Config: c, StoreID: store, Inbox: s.Inbox.Dir, Version: s.Version, Local: member{s}, Log: s.Log}).Run(ctx)
}

// member is the store as the fleet sees it.
type member struct{ *Server }

func (m member) ImportOf(ctx context.Context, b fleet.Bundle, since time.Time) (*dimp.Result, error) {
	i, err := importlog.LastImportOf(ctx, m.Pool, b.Name, b.SHA256)
	if errors.Is(err, importlog.ErrNoImport) && !since.IsZero() {
		i, err = importlog.LastRefusalOf(ctx, m.Pool, b.Name, since)
	}
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, nil
	}
	return i, err
}

func (m member) Act(ctx context.Context, kind string, id int32, force bool) error {
	options := m.Settings.Import
	options.Force = force
	if _, err := service.Actions[kind](ctx, m.URL, id, options); err != nil {
		return err
	}
	return WakeInbox(ctx, m.Pool)
}

func (m member) ImportNow(ctx context.Context) error {
	if job, err := jobs.Get(ctx, m.Pool, inbox.JobName); err != nil || !job.Enabled {
		return err
	}
	return jobs.Request(ctx, m.Pool, inbox.JobName)
}

func (m member) Withdraw(name string) (bool, error)       { return m.Inbox.Withdraw(name) }
func (m member) Raise(ctx context.Context, a alarm.Alarm) { m.Bell.Raise(ctx, a) }
