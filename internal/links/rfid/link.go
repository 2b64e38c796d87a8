// Package rfid counts stock by its tags. It is the importer of the BDI module ExtRfid_Tx.
package rfid

import (
	"context"
	"embed"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/rtlog"
)

// ModuleName is the link's module.
const ModuleName = "ExtRfid_Tx"

// Config is the link's settings.
type Config struct {
	Schedule         jobs.Schedule
	Strict, DayFirst bool
	// A count is held if it loses more than LostPercent of a location's tags, and at least LostMin.
	LostPercent float64
	LostMin     int
}

// Link is the RFID link of one server. It is a links.Link.
type Link struct {
	links.Env
	Config
	Module *bdi.Module
	// BDI carries the counts, as data sets of Module.
	BDI *bdi.Link
	// Sales, if set, has what the tills have sold.
	Sales *rtlog.Link
}

//go:embed ExtRfid_Tx
var definition embed.FS

// New returns the link, and adds its module to a BDI link.
func New(carrier *bdi.Link) *Link {
	module, err := bdi.ReadModule(definition, ModuleName)
	if err != nil {
		panic(err) // the definition is a part of the program
	}
	l := &Link{Module: module, BDI: carrier}
	module.ReadFile = readFile
	module.Import = l.importInbound
	module.CheckProblems = checkProblems
	carrier.AddModule(module)
	return l
}

// HearSales has the link learn from the tills' sales which tags have left.
func (l *Link) HearSales(sales *rtlog.Link) {
	l.Sales = sales
	sales.OnTags = noteSales
}

// About describes the link.
func (l *Link) About() links.About { return links.About{Name: "rfid", Title: "RFID counts"} }

// DeclareSettings declares the rfid_ settings.
func (l *Link) DeclareSettings(f *pflag.FlagSet) {
	f.Var(value.Schedule(&l.Schedule, "@every 10m"), "rfid-schedule", "when the job rfid-import runs, once it is enabled")
	f.BoolVar(&l.Strict, "rfid-strict", false, "fail a row whose EPC is not an SGTIN")
	f.Var(value.Either(&l.DayFirst, "mdy", "dmy"), "rfid-date-order", "whether the month or the day comes first in 03-07-2026")
	f.Var(value.Ratio(&l.LostPercent, 50), "rfid-lost-percent", "hold a count that loses more than this share of a location's tags")
	f.Var(value.Count(&l.LostMin, 20), "rfid-lost-min", "but only from this many tags")
}

// CompleteSettings makes the link strict if all of dimp is.
func (l *Link) CompleteSettings(shared links.SharedSettings) error {
	l.Strict = l.Strict || shared.Strict
	return nil
}

// SetUp gives the link its surroundings.
func (l *Link) SetUp(env links.Env) error {
	l.Env = env
	return nil
}

// Jobs returns the job that imports what the file transmitter has sent.
func (l *Link) Jobs() []jobs.Job {
	return []jobs.Job{{
		Name:        "rfid-import",
		Description: "Import the RFID files that have been sent here",
		Schedule:    l.Schedule,
		Disabled:    true,
		Run:         func(ctx context.Context) (string, error) { return l.BDI.ImportWaiting(ctx, l.Module) },
	}}
}

// Serve has nothing to do, since the link's work is all in its job.
func (l *Link) Serve(context.Context) error { return nil }
