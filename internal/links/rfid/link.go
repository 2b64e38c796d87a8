// Package rfid counts stock by its tags. It is the importer of the BDI module ExtRfid_Tx.
package rfid

import (
	"context"
	"embed"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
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

// Link is the RFID link of one server.
type Link struct {
	links.Env
	Config
	Module *bdi.Module
	BDI    *bdi.Link
}

//go:embed ExtRfid_Tx
var definition embed.FS

// New returns the link, and with it the BDI link that has its module.
func New(env links.Env, c Config, b bdi.Config) (l *Link, err error) {
	l = &Link{Env: env, Config: c}
	if l.Module, err = bdi.ReadModule(definition, ModuleName); err != nil {
		return nil, err
	}
	l.Module.ReadFile, l.Module.Import = readFile, l.importInbound
	l.BDI, err = bdi.New(env, b, l.Module)
	return l, err
}

// Job imports what the file transmitter has sent.
func (l *Link) Job() jobs.Job {
	return jobs.Job{Name: "rfid-import", Description: "Import the RFID files that have been sent here", Schedule: l.Schedule, Disabled: true,
		Run: func(ctx context.Context) (string, error) { return l.BDI.ImportWaiting(ctx, l.Module) }}
}
