package rtlog

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
)

// DefaultMaxTransactions is the most in one file.
const DefaultMaxTransactions = 10_000

// Config is the link's settings.
type Config struct {
	Enabled                 bool
	Inbox, Dir, Destination string
	ExportSchedule          jobs.Schedule
	PollSchedule            jobs.Schedule
	MaxTransactions         int
	WideCoupon              bool
	Codes                   Codes
	Recipient               string
	ConsumeWithin           time.Duration
}

// Link is the RTLog link of one store server.
type Link struct {
	links.Env
	Config
	mapping mapping
}

// New returns the link. It is on if it is enabled, or given any folder.
func New(env links.Env, c Config) *Link {
	c.Enabled = c.Enabled || c.Inbox+c.Dir+c.Destination != ""
	c.Dir, c.MaxTransactions = cmp.Or(c.Dir, filepath.Join(env.DataDir, "POSLog")), cmp.Or(c.MaxTransactions, DefaultMaxTransactions)
	l := &Link{env, c, mapping{c.Codes.InForce(), narrowLayout, env.Zone}}
	if c.WideCoupon {
		l.mapping.layout = wideLayout
	}
	return l
}

// Jobs returns those that the settings call for.
func (l *Link) Jobs() (all []jobs.Job) {
	if l.Inbox != "" {
		all = append(all, jobs.Job{Name: "rtlog-ingest", Description: "Take the tills' POSLog files in", Schedule: l.PollSchedule, Run: l.ingestInbox})
	}
	if l.Enabled {
		all = append(all, jobs.Job{Name: "rtlog-export", Description: "Write RTLog files for Sales Audit", Schedule: l.ExportSchedule, Run: func(ctx context.Context) (string, error) {
			e, err := l.Export(ctx)
			return fmt.Sprintf("%s in %s; %d kept back", english.Plural(e.Transactions, "transaction", ""), english.Plural(len(e.Files), "file", ""), e.ErrorCount), err
		}})
	}
	if l.Destination != "" {
		all = append(all, jobs.Job{Name: "rtlog-deliver", Description: "Deliver RTLog files to Sales Audit", Schedule: l.PollSchedule, Run: l.Deliver})
	}
	return all
}

// Day is one store's business day.
type Day struct {
	Date         string `json:"date"`
	StoreID      string `json:"store_id"`
	Transactions int    `json:"transactions"`
	Exported     int    `json:"exported"`
	KeptBack     int    `json:"kept_back"`
	Files        int    `json:"files"`
	Consumed     int    `json:"consumed"`
	Closed       bool   `json:"closed"`
}

// Days returns the store days, the newest first.
func (l *Link) Days(ctx context.Context, limit, offset int) ([]Day, error) {
	rows, _ := l.Pool.Query(ctx, `
		select business_date::text, store_id, t.*, f.*
		from (select * from rtlog.day order by business_date desc, store_id limit $1 offset $2) d,
		lateral (select count(*), count(file_id), count(problem) from rtlog.transaction where (store_id, business_date) = (d.store_id, d.business_date)) t,
		lateral (select count(*), count(*) filter (where state = 'consumed'), coalesce((array_agg(closes_day order by id desc))[1], false)
			from rtlog.file left join rtlog.delivery using (name) where (store_id, business_date) = (d.store_id, d.business_date)) f
		order by 1 desc, 2`, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Day])
}

// Problem is a transaction that is kept back.
type Problem struct {
	StoreID  string `json:"store_id"`
	Date     string `json:"date"`
	Register string `json:"register"`
	Number   string `json:"number"`
	Source   string `json:"source"`
	Cause    string `json:"cause"`
}

// Problems returns the transactions that are kept back, the oldest first.
func (l *Link) Problems(ctx context.Context, limit, offset int) ([]Problem, error) {
	rows, _ := l.Pool.Query(ctx, `
		select store_id, business_date::text, register, number, source, problem from rtlog.transaction
		where file_id is null and problem is not null order by id limit $1 offset $2`, limit, offset)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Problem])
}
