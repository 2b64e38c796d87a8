package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/files"
)

// print prints value under --json, and else calls text.
func (a *app) print(value any, text func()) error {
	if !a.JSON {
		text()
		return nil
	}
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printFailure reports an error that left a command with nothing else to say.
func (a *app) printFailure(err error) {
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(a.err, "dimp:", plain(strings.TrimSuffix(line, "\n")))
	}
	_ = a.print(struct {
		Status dimp.Status    `json:"status"`
		Errors []dimp.Message `json:"errors"`
	}{dimp.Failed, []dimp.Message{{Message: err.Error()}}}, func() {}) // the exit code says it too
}

func (a *app) warn(message string) { fmt.Fprintln(a.err, "warning:", plain(message)) }

// written is the JSON of a command that writes files.
type written struct {
	Files []string `json:"files"`
}

func (a *app) writeBundle(path string, write func(io.Writer) error) error {
	if err := files.Write(path, write); err != nil {
		return err
	}
	return a.print(written{[]string{path}}, func() { fmt.Fprintln(a.out, "Wrote", plain(path)) })
}

// plain spells out the characters with which a feed's text could steer a terminal.
func plain(text string) string {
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

func number(n int) string { return humanize.Comma(int64(n)) }

func (a *app) zone() *time.Location { return cmp.Or(a.Import.TimeZone, time.Local) }

func (a *app) clock(t time.Time) string { return t.In(a.zone()).Format("2006-01-02 15:04:05") }

// table lines up text. A heading that starts with > is that of a column of numbers.
type table struct {
	right []bool
	rows  [][]string
}

func newTable(headings ...string) *table {
	t := &table{right: make([]bool, len(headings))}
	for i := range headings {
		headings[i], t.right[i] = strings.CutPrefix(headings[i], ">")
	}
	t.add(headings...)
	return t
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = plain(cmp.Or(cells[i], "-"))
	}
	t.rows = append(t.rows, cells)
}

// print prints the table after an empty line, unless it has only headings.
func (t *table) print(to io.Writer) {
	if len(t.rows) == 1 {
		return
	}
	widths := make([]int, len(t.right))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	fmt.Fprintln(to)
	for _, row := range t.rows {
		for i, cell := range row {
			if row[i] = runewidth.FillRight(cell, widths[i]); t.right[i] {
				row[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		fmt.Fprintln(to, strings.TrimRight(strings.Join(row, "  "), " "))
	}
}

// logger is the log of a command that runs unattended.
func (a *app) logger() *slog.Logger {
	if a.Serve.TextLog {
		return slog.New(slog.NewTextHandler(a.err, nil))
	}
	return slog.New(slog.NewJSONHandler(a.err, nil))
}
