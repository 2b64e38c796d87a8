package rtlog

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/encryption"
	"github.com/dimp/dimp/internal/links"
)

// DefaultMaxTransactions is the most in one file.
const DefaultMaxTransactions = 10_000

// defaultFolder is where in the data directory RTLog files are written.
const defaultFolder = "POSLog"

// Config is the link's settings. DeclareSettings says what each means.
type Config struct {
	Enabled                 bool
	Inbox, Dir, Destination string
	ExportSchedule          jobs.Schedule
	PollSchedule            jobs.Schedule
	MaxTransactions         int
	WideCoupon              bool
	Codes                   Codes
	Recipient               string
	ConsumeWithin, KeepXML  time.Duration
}

// Link is the RTLog link of one store server. It is a links.Link.
type Link struct {
	links.Env
	Config
	// OnTags, if set, hears of the RFID tags that sales name.
	OnTags TagListener

	mapping mapping
}

// About describes the link.
func (l *Link) About() links.About {
	return links.About{Name: "rtlog", Title: "Sales to Sales Audit", Note: "RTLog", Folders: []string{defaultFolder}}
}

// DeclareSettings declares the rtlog_ settings.
func (l *Link) DeclareSettings(f *pflag.FlagSet) {
	f.BoolVar(&l.Enabled, "rtlog-enabled", false, "export the tills' sales on schedule; setting any of the three folders does so too")
	f.StringVar(&l.Inbox, "rtlog-inbox", "", "`folder` or URL to take POSLog files from")
	f.Var(value.Path(&l.Dir), "rtlog-dir", "`folder` for RTLog files (default: POSLog in the data directory)")
	f.StringVar(&l.Destination, "rtlog-destination", "", "Sales Audit's `folder` or URL")
	f.Var(value.Schedule(&l.ExportSchedule, "@every 600s"), "rtlog-schedule", "when to export")
	f.Var(value.Schedule(&l.PollSchedule, "@every 1m"), "rtlog-poll-schedule", "when to look for files to take in and to deliver")
	f.Var(value.Count(&l.MaxTransactions, DefaultMaxTransactions), "rtlog-max-transactions", "most transactions in a file")
	f.Var(value.Either(&l.WideCoupon, "14.1", "15.0.2"), "rtlog-layout", "Sales Audit's release; 15.0.2 has wider coupon numbers")
	f.Var(&l.Codes, "rtlog-codes", "codes that differ from those of dimp rtlog codes, such as tender.Cash=CASH:1000")
	f.StringVar(&l.Recipient, "rtlog-recipient", "", "age public `key` to encrypt the files to")
	f.Var(value.Duration(&l.ConsumeWithin, 4*time.Hour), "rtlog-consume-within",
		"how long Sales Audit may leave a file before an alarm; 0 is for ever")
	f.Var(value.Duration(&l.KeepXML, DefaultKeepXML), "rtlog-keep-xml",
		"how long a transaction's XML is kept for dimp rtlog reread; 0 is for ever")
}

// CompleteSettings checks the key that files are encrypted to.
func (l *Link) CompleteSettings(links.SharedSettings) error {
	return encryption.Check("rtlog_recipient", l.Recipient)
}

// SetUp turns the link on if it is enabled, or has been given any folder.
func (l *Link) SetUp(env links.Env) error {
	l.Env = env
	if l.Inbox != "" || l.Dir != "" || l.Destination != "" {
		l.Enabled = true
	}
	if l.Dir == "" {
		l.Dir = filepath.Join(env.DataDir, defaultFolder)
	}
	l.MaxTransactions = cmp.Or(l.MaxTransactions, DefaultMaxTransactions)
	l.mapping = mapping{l.Codes.InForce(), narrowLayout, env.Zone}
	if l.WideCoupon {
		l.mapping.layout = wideLayout
	}
	return nil
}

// Jobs returns those that the settings call for.
func (l *Link) Jobs() []jobs.Job {
	var list []jobs.Job
	if l.Inbox != "" {
		list = append(list, jobs.Job{
			Name: "rtlog-ingest", Description: "Take the tills' POSLog files in", Schedule: l.PollSchedule, Run: l.ingestInbox,
		})
	}
	if l.Enabled {
		list = append(list, jobs.Job{
			Name: "rtlog-export", Description: "Write RTLog files for Sales Audit", Schedule: l.ExportSchedule, Run: l.runExportJob,
		})
	}
	if l.Destination != "" {
		list = append(list, jobs.Job{
			Name: "rtlog-deliver", Description: "Deliver RTLog files to Sales Audit", Schedule: l.PollSchedule, Run: l.Deliver,
		})
	}
	return list
}

func (l *Link) runExportJob(ctx context.Context) (summary string, _ error) {
	result, err := l.Export(ctx)
	summary = fmt.Sprintf("%s in %s; %d kept back",
		english.Plural(result.Transactions, "transaction", ""), english.Plural(len(result.Files), "file", ""), result.ErrorCount)
	if result.ErrorCount > 0 {
		jobs.NoteTrouble(ctx, english.Plural(result.ErrorCount, "transaction", "")+" cannot go to Sales Audit")
	}
	return summary, err
}

// Serve reviews the link's problems. The rest of its work is in its jobs.
func (l *Link) Serve(ctx context.Context) error {
	l.KeepTryingReview(ctx, l)
	return nil
}
