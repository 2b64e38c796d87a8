package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/files"
)

// terminal returns this run of dimp as the commands of package cli see it.
func (a *app) terminal() *cli.Terminal {
	return &cli.Terminal{
		Out:        a.out,
		Err:        a.err,
		WantsJSON:  func() bool { return a.JSON },
		Zone:       a.zone,
		WithServer: a.withRunner,
	}
}

func (a *app) zone() *time.Location { return cmp.Or(a.Import.TimeZone, time.Local) }

// printFailure reports an error that left a command with nothing else to say.
func (a *app) printFailure(err error) {
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(a.err, "dimp:", cli.Plain(strings.TrimSuffix(line, "\n")))
	}
	failed := dimp.Fail(dimp.NewResult(""), err)
	result := struct {
		Status dimp.Status    `json:"status"`
		Errors []dimp.Message `json:"errors"`
	}{failed.Status, failed.Errors}
	_ = a.print(result, func() {}) // if it cannot be printed, the exit code still says it
}

func (a *app) warn(message string) { fmt.Fprintln(a.err, "warning:", cli.Plain(message)) }

// written is the JSON of a command that writes files.
type written struct {
	Files []string `json:"files"`
}

func (a *app) writeBundle(path string, write func(io.Writer) error) error {
	if err := files.Write(path, write); err != nil {
		return err
	}
	return a.print(written{[]string{path}}, func() { fmt.Fprintln(a.out, "Wrote", cli.Plain(path)) })
}

// logger is the log of a command that runs unattended.
func (a *app) logger() *slog.Logger {
	if a.Serve.TextLog {
		return slog.New(slog.NewTextHandler(a.err, nil))
	}
	return slog.New(slog.NewJSONHandler(a.err, nil))
}

// print prints a result as JSON under --json, and else calls printText.
func (a *app) print(result any, printText func()) error { return a.terminal().Print(result, printText) }

func (a *app) clock(moment time.Time) string { return a.terminal().Clock(moment) }
