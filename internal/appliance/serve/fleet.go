package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/store/importlog"
)

// joinFleet takes head office's bundles and orders until ctx ends.
func (s *Server) joinFleet(ctx context.Context) error {
	config := s.Settings.Fleet
	if config.Bus.URL == "" {
		return nil
	}
	holder, err := config.Holder()
	if err != nil {
		return err
	}
	store := s.storeID()
	if holder != "" && holder != store {
		return fmt.Errorf("fleet_credentials are those of store %s, and store_id is %q; set it, or enrol this store", holder, store)
	}
	if store == "" || store == dto.AllStores {
		s.Log.Warn("with no store_id, the console shows the fleet but no bundle comes from it")
		return nil
	}
	store, err = fleet.StoreID(store)
	if err != nil {
		return err
	}
	agent := &fleet.Agent{Config: config, StoreID: store, Inbox: s.Inbox.Dir, Version: s.Version, Local: member{s}, Log: s.Log, Now: s.now}
	return agent.Run(ctx)
}

// member is the store as the fleet sees it.
type member struct{ *Server }

// ImportOf returns nil for a bundle that the store has not run.
func (m member) ImportOf(ctx context.Context, bundle fleet.Bundle, since time.Time) (*dimp.Result, error) {
	result, err := importlog.LastImportOf(ctx, m.Pool, bundle.Name, bundle.SHA256)
	if errors.Is(err, importlog.ErrNoImport) && !since.IsZero() {
		result, err = importlog.LastRefusalOf(ctx, m.Pool, bundle.Name, since)
	}
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, nil
	}
	return result, err
}

func (m member) Act(ctx context.Context, kind string, id int32, force bool) error {
	options := m.Settings.Import
	options.Force = force
	if _, err := service.Actions[kind](ctx, m.URL, id, options); err != nil {
		return err
	}
	return WakeInbox(ctx, m.Pool)
}

// ImportNow does nothing while an operator has disabled importing.
func (m member) ImportNow(ctx context.Context) error {
	job, err := jobs.Get(ctx, m.Pool, inbox.JobName)
	if err != nil || !job.Enabled {
		return err
	}
	return jobs.Request(ctx, m.Pool, inbox.JobName)
}

func (m member) Withdraw(name string) (bool, error) { return m.Inbox.Withdraw(name) }

func (m member) ImportJob(ctx context.Context) (fleet.ImportJob, error) {
	state, err := jobs.Get(ctx, m.Pool, inbox.JobName)
	if err != nil {
		return fleet.ImportJob{}, err
	}
	job := fleet.ImportJob{Enabled: state.Enabled, NextRun: state.NextRun.In(m.Runner.Zone)}
	var requested bool
	err = m.Pool.QueryRow(ctx, `
		select requested, failures,
			coalesce((select message from dimp.job_run where job = $1 and status = $2 order by id desc limit 1), '')
		from dimp.job where name = $1`, inbox.JobName, jobs.Failed).Scan(&requested, &job.Failures, &job.LastError)
	job.Running = state.Running || requested
	return job, err
}

func (m member) Problems(ctx context.Context) ([]problems.Problem, error) {
	return problems.List(ctx, m.Pool)
}

func (m member) ReplaceProblems(ctx context.Context, kind string, found []problems.Problem) error {
	return problems.Replace(ctx, m.Pool, kind, found)
}
