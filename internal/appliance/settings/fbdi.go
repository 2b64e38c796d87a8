package settings

import (
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// FBDI is the settings of the link to the ledger.
type FBDI struct {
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
}

func (s *Settings) declareFBDI(f *pflag.FlagSet) {
	v := &s.FBDI
	f.StringVar(&v.Source, "fbdi-source", "", "a folder, or an sftp, ftp or ftps `URL`, in which zips of CSV files arrive")
	f.StringVar(&v.Out, "fbdi-out", "", "the folder or `URL` to which packages are delivered")
	f.Var(newSchedule(&v.Schedule, "@every 10m"), "fbdi-schedule", "when the job fbdi looks for sources")
	f.StringVar(&v.Trigger, "fbdi-trigger", ".trg", "the `extension` of the empty file that says a source is complete")
	f.StringVar(&v.Archive, "fbdi-archive", "archive", "the `subfolder` of fbdi_source for finished sources and triggers")
	f.Var(&filePath{value: &v.Template}, "fbdi-template", "a template `file` (default: journal import)")
	f.Var(&filePath{value: &v.Mapping}, "fbdi-mapping", "a mapping `file` (default: headings are the template's column names)")
	f.Var(newCount(&v.Columns, 0), "fbdi-columns", "columns before END (default: the template's, 94 for journals)")
	f.BoolVar(&v.End, "fbdi-end", true, "end each line with END")
	f.BoolVar(&v.OneZip, "fbdi-one-zip", false, "put all of a source's FBDI files in one package")
	f.Var(pairs{&v.Parameters}, "fbdi-parameters", "the import job's parameters, as `pairs` such as access_set=1001,ledger=2001")
	f.Var(newCount(&v.MaxEntries, 1000), "fbdi-max-entries", "most entries in a source")
	f.Var(newSize(&v.MaxExpandedSize, 4<<30), "fbdi-max-expanded-size", "most that a source may expand to")
	f.Var(pairs{&v.Accounts}, "fbdi-accounts", "the daily journal's accounts, as `pairs` such as sales=01-{store}-4000,tender.CASH=01-000-1010")
	f.StringVar(&v.JournalLedger, "fbdi-journal-ledger", "Primary Ledger", "its ledger's `name`, unless the parameter ledger gives an ID")
	f.StringVar(&v.JournalSource, "fbdi-journal-source", "Spreadsheet", "its journal source's `name`, unless the parameter source gives one")
	f.StringVar(&v.JournalCategory, "fbdi-journal-category", "Miscellaneous", "its category's `name`")
}
