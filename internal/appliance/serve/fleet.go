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
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/store/fingerprint"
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

func (m member) Fingerprints(ctx context.Context) (map[string]string, error) {
	return fingerprint.Of(ctx, m.Pool)
}

func (m member) Reapply(ctx context.Context, path, name string, approved bool, dropped []string) (*dimp.Result, error) {
	result, err := m.Inbox.Reapply(ctx, path, name, approved, dropped)
	if err != nil {
		return nil, err
	}
	return result, WakeInbox(ctx, m.Pool)
}

// Facts counts an edit that has been acknowledged too, since it still stands. The time in the version
// tells apart two commits that have one number, as they may after a restore.
func (m member) Facts(ctx context.Context) (facts fleet.Facts, err error) {
	err = m.Pool.QueryRow(ctx, `
		with edit as (select id, subject, extent from dimp.problem where kind = $1 and closed_at is null)
		select
			concat_ws(' ', 'commit',
				(select row(commit_number, finished_at) from dimp.import_file
					where commit_number > 0 order by commit_number desc, id limit 1),
				(select array_agg(edit order by id) from edit)),
			array(select subject from edit order by 1),
			(select jsonb_object_agg(type, jsonb_build_object('SHA256', sha256, 'Commit', commit_number)) from (
				select distinct on (type) type, sha256, commit_number
				from dimp.standing_file f join dimp.import i on i.id = f.import_id
				where fill_type = 'KillAndFill' order by type, commit_number desc) latest),
			array(select distinct import_id from dimp.lack where kind = 'import' and settled_by is null),
			exists (select from dimp.replay_step where not done) or exists (
				select from pg_locks
				where locktype = 'advisory' and objsubid = 1 and (classid::bigint << 32 | objid::bigint) = $2
					and database = (select oid from pg_database where datname = current_database()))`,
		problems.Edited, database.ImportLock).Scan(&facts.Version, &facts.Edited, &facts.Fills, &facts.Incomplete, &facts.Busy)
	return facts, err
}
