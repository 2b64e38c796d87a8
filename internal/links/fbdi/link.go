package fbdi

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/rtlog"
	"github.com/dimp/dimp/internal/transfer"
)

// Config is the link's settings. DeclareSettings says what each means.
type Config struct {
	Source, Out, Trigger, Archive string
	Schedule                      jobs.Schedule

	Template, Mapping string
	Columns           int
	End, OneZip       bool
	Parameters        map[string]string

	MaxEntries      int
	MaxExpandedSize int64

	Accounts                                      map[string]string
	JournalLedger, JournalSource, JournalCategory string

	DayEndSchedule jobs.Schedule
	DayEndsAfter   time.Duration
}

// Link is the way to the ledger. It is a links.Link.
type Link struct {
	links.Env
	Config
	// Sales has the totals from which a day's journal is made.
	Sales *rtlog.Link

	// open is Env.Open, unless a test wants folders that fail.
	open func(context.Context, string) (transfer.Folder, error)
}

// About describes the link.
func (l *Link) About() links.About {
	return links.About{Name: "fbdi", Title: "Journals to the ledger", Note: "FBDI"}
}

// DeclareSettings declares the fbdi_ settings.
func (l *Link) DeclareSettings(f *pflag.FlagSet) {
	f.StringVar(&l.Source, "fbdi-source", "", "a folder, or an sftp, ftp or ftps `URL`, in which zips of CSV files arrive")
	f.StringVar(&l.Out, "fbdi-out", "", "the folder or `URL` to which packages are delivered")
	f.Var(value.Schedule(&l.Schedule, "@every 10m"), "fbdi-schedule", "when the job fbdi looks for sources")
	f.StringVar(&l.Trigger, "fbdi-trigger", ".trg", "the `extension` of the empty file that says a source is complete")
	f.StringVar(&l.Archive, "fbdi-archive", "archive", "the `subfolder` of fbdi_source for finished sources and triggers")
	f.Var(value.Path(&l.Template), "fbdi-template", "a template `file` (default: journal import)")
	f.Var(value.Path(&l.Mapping), "fbdi-mapping", "a mapping `file` (default: headings are the template's column names)")
	f.Var(value.Count(&l.Columns, 0), "fbdi-columns", "columns before END (default: the template's, 94 for journals)")
	f.BoolVar(&l.End, "fbdi-end", true, "end each line with END")
	f.BoolVar(&l.OneZip, "fbdi-one-zip", false, "put all of a source's FBDI files in one package")
	f.Var(value.Pairs(&l.Parameters), "fbdi-parameters", "the import job's parameters, as `pairs` such as access_set=1001,ledger=2001")
	f.Var(value.Count(&l.MaxEntries, 1000), "fbdi-max-entries", "most entries in a source")
	f.Var(value.Size(&l.MaxExpandedSize, 4<<30), "fbdi-max-expanded-size", "most that a source may expand to")
	f.Var(value.Pairs(&l.Accounts), "fbdi-accounts",
		"the daily journal's accounts, as `pairs` such as sales=01-{store}-4000,tender.CASH=01-000-1010")
	f.StringVar(&l.JournalLedger, "fbdi-journal-ledger", "Primary Ledger", "its ledger's `name`, unless the parameter ledger gives an ID")
	f.StringVar(&l.JournalSource, "fbdi-journal-source", "Spreadsheet",
		"its journal source's `name`, unless the parameter source gives one")
	f.StringVar(&l.JournalCategory, "fbdi-journal-category", "Miscellaneous", "its category's `name`")
	f.Var(value.Schedule(&l.DayEndSchedule, "off"), "fbdi-day-end-schedule",
		"when the job day-end closes the days that are over, and delivers their journals")
	f.Var(value.Duration(&l.DayEndsAfter, 24*time.Hour), "fbdi-day-ends-after",
		"how long after its first midnight a business day is over; 22h is ten that evening")
}

// CompleteSettings has nothing to do. The template and the mapping are read and
// checked anew at each use.
func (l *Link) CompleteSettings(links.SharedSettings) error { return nil }

// SetUp gives the link its surroundings.
func (l *Link) SetUp(env links.Env) error {
	l.Env = env
	l.open = env.Open
	return nil
}

// On reports whether the link has both of its folders.
func (l *Link) On() bool { return l.Source != "" && l.Out != "" }

// Jobs returns those that the settings call for.
func (l *Link) Jobs() (list []jobs.Job) {
	if l.On() {
		list = append(list, jobs.Job{
			Name:        "fbdi",
			Description: "Send the sources that have arrived to the ledger",
			Schedule:    l.Schedule,
			Run: func(ctx context.Context) (string, error) {
				report, err := l.Generate(ctx)
				return report.String(), err
			},
		})
	}
	if l.DayEndSchedule != (jobs.Schedule{}) {
		list = append(list, jobs.Job{
			Name:        "day-end",
			Description: "Close the business days that are over, export them and deliver their journals",
			Schedule:    l.DayEndSchedule,
			Run:         func(ctx context.Context) (string, error) { return l.EndDays(ctx, l.lastDayOver(time.Now())) },
		})
	}
	return list
}

// Serve reviews the link's problems. The rest of its work is in its job.
func (l *Link) Serve(ctx context.Context) error {
	l.KeepTryingReview(ctx, l)
	return nil
}
