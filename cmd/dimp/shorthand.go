package main

import (
	"io"
	"time"

	"github.com/dimp/dimp/internal/appliance/cli"
)

// Short names for what package cli offers.

const (
	exitDone     = cli.ExitDone
	exitFailed   = cli.ExitFailed
	exitRejected = cli.ExitRejected
	exitHeld     = cli.ExitHeld
)

type exit = cli.Exit

type usageError struct{ error }

func (e usageError) Unwrap() error { return cli.UsageError{Err: e.error} }

var (
	takes  = cli.Takes
	group  = cli.Group
	plain  = cli.Plain
	number = cli.Number
)

func (a *app) print(result any, printText func()) error { return a.terminal().Print(result, printText) }

func (a *app) clock(moment time.Time) string { return a.terminal().Clock(moment) }

type table struct{ *cli.Table }

func newTable(headings ...string) *table { return &table{cli.NewTable(headings...)} }
func (t *table) add(cells ...string)     { t.Add(cells...) }
func (t *table) print(to io.Writer)      { t.Print(to) }
