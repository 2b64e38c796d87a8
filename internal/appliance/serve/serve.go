// Package serve is the appliance: jobs, alarms and HTTP in one process.
package serve

import (
	"cmp"
	"context"
	"errors"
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
	"github.com/dimp/dimp/internal/store/search"
)

// Server is what dimp serve runs. The jobs' and the links' commands use one too, without Run.
type Server struct {
	Settings     *settings.Settings
	URL, Version string
	Pool         *pgxpool.Pool
	Log          *slog.Logger
	Bell         *alarm.Bell
	Inbox        *inbox.Inbox
	Runner       *jobs.Runner
	// Now is the clock, which a test may replace before Run or Handler.
	Now func() time.Time
}

func (s *Server) now() time.Time { return s.Now() }

// New sets a server and its links up, on a database that has been migrated. It
// has moreJobs beside the inbox's and the links'. Close it after use.
func New(ctx context.Context, config *settings.Settings, dbURL string, log *slog.Logger, moreJobs ...jobs.Job) (*Server, error) {
	if config.DataDir == "" {
		return nil, errors.New("there is no home folder to keep data in; set --data-dir")
	}
	pool, err := database.Pool(ctx, dbURL)
	if err != nil {
		return nil, err
	}
	s := &Server{Settings: config, URL: dbURL, Pool: pool, Log: log, Now: time.Now}
	s.Bell = &alarm.Bell{
		Pool:    pool,
		Log:     log,
		Webhook: config.Serve.AlarmWebhook,
		Format:  config.Serve.AlarmFormat,
		StoreID: s.storeID(),
		Repeat:  config.Serve.AlarmRepeat,
	}
	s.Runner = &jobs.Runner{
		Pool: pool,
		Zone: cmp.Or(config.Import.TimeZone, time.Local),
		Log:  log,
		Jobs: moreJobs,
		Now:  s.now,
	}
	for _, setUp := range []func() error{s.setUpInbox, s.setUpLinks} {
		if err := setUp(); err != nil {
			s.Close()
			return nil, err
		}
	}
	s.Runner.Jobs = append(s.Runner.Jobs, s.editsJob())
	return s, nil
}

func (s *Server) storeID() string { return dto.StoreID(s.Settings.Import.StoreID) }

func (s *Server) setUpInbox() (err error) {
	c := s.Settings.Serve
	s.Inbox, err = inbox.New(inbox.Config{
		Dir:       c.Inbox,
		Archive:   c.Archive,
		Remote:    c.InboxRemote,
		Trigger:   c.InboxTrigger,
		Settle:    c.InboxSettle,
		Stall:     c.InboxStall,
		Retention: c.ArchiveRetention,
		Transfer:  c.Transfer,
		URL:       s.URL,
		Pool:      s.Pool,
		Options:   s.Settings.Import,
		Bell:      s.Bell,
		Log:       s.Log,
		Vouched:   s.Settings.Fleet.Received,
	})
	if err != nil {
		return err
	}
	s.Runner.Jobs = append(s.Runner.Jobs, jobs.Job{
		Name:        inbox.JobName,
		Description: "Import the bundles in the inbox",
		Schedule:    c.ImportSchedule,
		Disabled:    !c.ImportEnabled,
		Run:         s.Inbox.Run,
	})
	return nil
}

func (s *Server) setUpLinks() error {
	env := links.Env{
		Pool:     s.Pool,
		Log:      s.Log,
		Bell:     s.Bell,
		Runner:   s.Runner,
		Zone:     s.Runner.Zone,
		DataDir:  s.Settings.DataDir,
		StoreID:  s.storeID(),
		Transfer: s.Inbox.Transfer,
		ToInbox:  s.Inbox.Put,
	}
	for _, link := range s.Settings.Links {
		if err := link.SetUp(env); err != nil {
			return err
		}
		s.Runner.Jobs = append(s.Runner.Jobs, link.Jobs()...)
	}
	return nil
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
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Runner.Serve(ctx) })
	group.Go(func() error { return serveHTTP(ctx) })
	for _, link := range s.Settings.Links {
		group.Go(func() error { return link.Serve(ctx) })
	}
	group.Go(func() error { return s.joinFleet(ctx) })
	group.Go(func() error {
		s.keepNamesIndexed(ctx)
		return nil
	})
	group.Go(func() error {
		s.keepWatch(ctx)
		return nil
	})
	group.Go(func() error {
		s.keepInboxSurveyed(ctx)
		return nil
	})
	group.Go(func() error {
		s.keepEditsCurrent(ctx)
		return nil
	})
	return group.Wait()
}

// keepNamesIndexed keeps the console's search quick once the catalogue is large.
func (s *Server) keepNamesIndexed(ctx context.Context) {
	for ctx.Err() == nil {
		pause := 5 * time.Second
		if err := s.indexNames(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("the items' names could not be indexed, so searching them is slow", "error", err)
			pause = time.Hour
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (s *Server) indexNames(ctx context.Context) error {
	conn, err := s.Pool.Acquire(ctx)
	if err != nil {
		return nil // a database that is down has its own alarm
	}
	defer conn.Release()
	made, err := search.IndexNames(ctx, conn.Conn())
	if made {
		s.Log.Info("indexed the items' names")
		return nil
	}
	return err
}

// WakeInbox has a running server import at once if files wait behind a hold that
// has ended, unless importing is disabled.
func WakeInbox(ctx context.Context, pool *pgxpool.Pool) error {
	var waiting bool
	err := pool.QueryRow(ctx, "select exists (select from dimp.import_file where waiting)").Scan(&waiting)
	if err != nil || !waiting {
		return err
	}
	job, err := jobs.Get(ctx, pool, inbox.JobName)
	if errors.Is(err, jobs.ErrNoJob) {
		return nil
	}
	if err != nil || !job.Served || !job.Enabled {
		return err
	}
	return jobs.Request(ctx, pool, inbox.JobName)
}
