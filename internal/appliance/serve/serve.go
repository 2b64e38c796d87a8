// Package serve is the appliance: jobs, alarms and HTTP in one process.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/store/search"
	"github.com/dimp/dimp/internal/transfer"
)

// Server is what dimp serve runs. The jobs commands use one too, without Run.
type Server struct {
	Settings     *settings.Settings
	URL, Version string
	Pool         *pgxpool.Pool
	Log          *slog.Logger
	Bell         *alarm.Bell
	Inbox        *inbox.Inbox
	RTLog        *rtlog.Link
	FBDI         *fbdi.Link
	BDI          *bdi.Link
	RFID         *rfid.Link
	RIB          *rib.Link
	Env          links.Env
	Runner       *jobs.Runner
}

// New sets a server up on a database that has been migrated. Close it after use.
func New(ctx context.Context, all *settings.Settings, url string, log *slog.Logger, more ...jobs.Job) (*Server, error) {
	v := all.Serve
	if all.DataDir == "" {
		return nil, errors.New("there is no home folder to keep data in; set --data-dir")
	}
	pool, err := database.Pool(ctx, url)
	if err != nil {
		return nil, err
	}
	s := &Server{Settings: all, URL: url, Pool: pool, Log: log}
	s.Bell = &alarm.Bell{Pool: pool, Log: log, Webhook: v.AlarmWebhook, StoreID: dto.StoreID(all.Import.StoreID), Repeat: v.AlarmRepeat}
	s.Inbox, err = inbox.New(inbox.Config{
		Dir: v.Inbox, Archive: v.Archive, Remote: v.InboxRemote, Trigger: v.InboxTrigger,
		Settle: v.InboxSettle, Stall: v.InboxStall, Retention: v.ArchiveRetention,
		Transfer: transfer.Options{KnownHosts: v.KnownHosts, IdentityFile: v.IdentityFile, CAFile: v.CAFile},
		URL:      url, Pool: pool, Options: all.Import, Bell: s.Bell, Log: log, Vouched: all.Fleet.Received,
	})
	if err != nil {
		pool.Close()
		return nil, err
	}
	s.Env = links.Env{Pool: pool, Log: log, Bell: s.Bell, Zone: cmp.Or(all.Import.TimeZone, time.Local), DataDir: all.DataDir, StoreID: s.Bell.StoreID, Transfer: s.Inbox.Transfer}
	s.RTLog = rtlog.New(s.Env, all.RTLog)
	more = append(more, s.RTLog.Jobs()...)
	s.FBDI = fbdi.New(s.Env, all.FBDI)
	more = append(more, s.FBDI.Jobs()...)
	s.RIB = rib.New(s.Env, all.RIB)
	more = append(more, s.RIB.Jobs()...)
	if s.RFID, err = rfid.New(s.Env, all.RFID, all.BDI); err != nil {
		pool.Close()
		return nil, err
	}
	s.BDI = s.RFID.BDI
	more = append(append(more, s.RFID.Job()), s.BDI.Jobs()...)
	s.Runner = &jobs.Runner{
		Pool: pool, Zone: s.Env.Zone, Log: log,
		Jobs: append(more, jobs.Job{Name: inbox.JobName, Description: "Import the bundles in the inbox", Schedule: v.ImportSchedule, Disabled: !v.ImportEnabled, Run: s.Inbox.Run}),
		Failed: func(ctx context.Context, job string, err error) {
			s.Bell.Raise(ctx, alarm.Alarm{Kind: "job_failed", Subject: job, Lasting: true, Message: fmt.Sprintf("the job %s failed, and will be tried again: %v", job, err)})
		},
	}
	s.BDI.Runner = s.Runner
	return s, nil
}

// Close lets go of the database.
func (s *Server) Close() { s.Pool.Close() }

// Run serves until ctx ends, and returns nil once all has stopped.
func (s *Server) Run(ctx context.Context) error {
	serveHTTP, err := s.listen()
	if err != nil {
		return err
	}
	if err := s.Runner.Declare(ctx, true); err != nil {
		return err
	}
	s.Log.Info("serving", "inbox", s.Inbox.Dir, "schedule", s.Settings.Serve.ImportSchedule.String())
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return s.Runner.Serve(ctx) })
	all.Go(func() error { return serveHTTP(ctx) })
	all.Go(func() error { return s.RIB.Serve(ctx) })
	all.Go(func() error { return s.joinFleet(ctx) })
	all.Go(func() error {
		s.indexNames(ctx)
		return nil
	})
	all.Go(func() error {
		s.keepWatch(ctx)
		return nil
	})
	return all.Wait()
}

// indexNames keeps the console's search quick once the catalogue is large.
func (s *Server) indexNames(ctx context.Context) {
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = 5 * time.Second
		_ = s.Pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { // a database that is down has its own alarm
			if made, err := search.IndexNames(ctx, conn.Conn()); made {
				s.Log.Info("indexed the items' names")
			} else if err != nil && ctx.Err() == nil {
				s.Log.Warn("the items' names could not be indexed, so searching them is slow", "error", err)
				pause = time.Hour
			}
			return nil
		})
	}
}

// WakeInbox has a running server import at once if files wait behind a hold that
// has ended, unless importing is disabled.
func WakeInbox(ctx context.Context, pool *pgxpool.Pool) error {
	var waiting bool
	if err := pool.QueryRow(ctx, "select exists (select from dimp.import_file where waiting)").Scan(&waiting); err != nil || !waiting {
		return err
	}
	job, err := jobs.Get(ctx, pool, inbox.JobName)
	if err == nil && job.Served && job.Enabled {
		return jobs.Request(ctx, pool, inbox.JobName)
	} else if errors.Is(err, jobs.ErrNoJob) {
		return nil
	}
	return err
}
