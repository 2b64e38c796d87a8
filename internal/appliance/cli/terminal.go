// Package cli is what a command needs from dimp's command line: output as text or
// JSON, exit codes, and a database to work on. The links' commands are built with it.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// Terminal is the program that a command runs in. Commands are made before the
// settings are read, so what depends on those is a function.
type Terminal struct {
	Out, Err  io.Writer
	WantsJSON func() bool
	Zone      func() *time.Location
	// WithServer opens the database, sets up the links and their jobs, and calls work.
	WithServer func(ctx context.Context, work func(*jobs.Runner) error) error
}

// Print prints result under --json, and else calls printText.
func (t *Terminal) Print(result any, printText func()) error {
	if !t.WantsJSON() {
		printText()
		return nil
	}
	encoder := json.NewEncoder(t.Out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// PrintAndExit is Print for a command that then ends with an exit code.
func (t *Terminal) PrintAndExit(code int, result any, printText func()) error {
	if err := t.Print(result, printText); err != nil {
		return err
	}
	return Exit(code)
}

// Linef prints one line. What is formatted into it cannot steer the terminal.
func (t *Terminal) Linef(format string, args ...any) {
	fmt.Fprintln(t.Out, Plain(fmt.Sprintf(format, args...)))
}

// ErrorAt prints an error that was found in a file. The file may be "", and the line 0.
func (t *Terminal) ErrorAt(file string, line int, message string) {
	var place []string
	if file != "" && !strings.HasPrefix(message, file) {
		place = append(place, file)
	}
	if line > 0 {
		place = append(place, fmt.Sprintf("line %d", line))
	}
	if len(place) > 0 {
		message = strings.Join(place, ", ") + ": " + message
	}
	t.Linef("error: %s", message)
}

// Clock formats a moment in the store's time zone.
func (t *Terminal) Clock(moment time.Time) string { return moment.In(t.Zone()).Format(time.DateTime) }

// Plain spells out the characters with which a feed's text could steer a terminal.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Number formats a count with commas.
func Number(n int) string { return humanize.Comma(int64(n)) }
