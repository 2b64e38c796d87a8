package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/importlog"
)

// How many of a file's errors to print.
const fewErrors, allErrors = 10, math.MaxInt

func (a *app) printImport(result *dimp.Result, maxErrors int) {
	title := fmt.Sprintf("Import of %s: %s", cli.Plain(result.Bundle), result.Status)
	if result.ID != 0 {
		title = fmt.Sprintf("Import %d of %s: %s", result.ID, cli.Plain(result.Bundle), result.Status)
	}
	if took := result.FinishedAt.Sub(result.StartedAt); result.ID != 0 && took > 0 {
		title += fmt.Sprintf(" (started %s, took %s)", a.clock(result.StartedAt), took.Round(10*time.Millisecond))
	}
	fmt.Fprintln(a.out, title)
	if p := result.Progress; p != nil && p.File != "" {
		fmt.Fprintf(a.out, "It is at %s, record %s: %d%% of the bundle. The tills get it when it ends.\n",
			cli.Plain(p.File), cli.Number(p.Records), p.Percent)
	}
	a.printFiles(result)
	a.printMessages(result, maxErrors)
	if result.Rejects != "" {
		fmt.Fprintf(a.out, "The records that were not applied are in %s; mend it and import it.\n", cli.Plain(result.Rejects))
	}
}

func (a *app) printFiles(result *dimp.Result) {
	t := cli.NewTable("FILE", "METHOD", "STATUS", ">READ", ">APPLIED", ">SKIPPED", ">REJECTED", ">ROLLED BACK",
		">ADDED", ">CHANGED", ">REMOVED")
	for _, f := range result.Files {
		t.Add(f.Name, f.FillType, string(f.Status),
			cli.Number(f.Read), cli.Number(f.Applied), cli.Number(f.Skipped), cli.Number(f.Rejected), cli.Number(f.RolledBack),
			countCell(f.Added), countCell(f.Changed), countCell(f.Removed))
	}
	t.Print(a.out)
}

// countCell is a count, or a dash if it was not counted.
func countCell(count *int) string {
	if count == nil {
		return "-"
	}
	return cli.Number(*count)
}

// printMessages prints the warnings and errors of an import and of its files.
func (a *app) printMessages(result *dimp.Result, maxErrors int) {
	lines := messageLines("", "", result.Messages, maxErrors)
	for _, f := range result.Files {
		lines = append(lines, fileLines(f, result.ID, maxErrors)...)
	}
	if len(lines) > 0 {
		fmt.Fprintln(a.out)
	}
	for _, line := range lines {
		fmt.Fprintln(a.out, cli.Plain(line))
	}
}

// fileLines returns a file's messages, where to find the errors that are left out, and
// what the errors mean for the tables. importID is 0 if the import is not in the log.
func fileLines(f *dimp.File, importID int32, maxErrors int) []string {
	place := f.Name
	if f.Status == dimp.Skipped || f.Type == "" {
		place = "" // it was not read, and the message that says why names it
	}
	lines := messageLines(place, f.Status, f.Messages, maxErrors)

	shown := min(len(f.Errors)-1, maxErrors) + 1 // the last is always shown
	total := fmt.Sprintf("%s has %s errors in all", f.Name, cli.Number(f.ErrorCount))
	if shown < len(f.Errors) && importID != 0 {
		lines = append(lines, fmt.Sprintf("%s; dimp status %d lists more.", total, importID))
	} else if shown < f.ErrorCount {
		lines = append(lines, total+"; dimp validate lists up to --max-errors of them.")
	}
	if text := consequence(f); text != "" && importID != 0 {
		lines = append(lines, f.Name+": "+text)
	}
	return lines
}

// messageLines returns all warnings, the first errors, and the last error, which may be what ended the file.
func messageLines(file string, status dimp.Status, messages importlog.Messages, maxErrors int) []string {
	var lines []string
	for _, m := range messages.Warnings {
		lines = append(lines, "warning: "+describe(file, m))
	}
	for i, m := range messages.Errors {
		isLast := i == len(messages.Errors)-1
		switch {
		case isLast && (status == dimp.Held || status == dimp.Blocked):
			lines = append(lines, string(status)+": "+describe(file, m))
		case isLast || i < maxErrors:
			lines = append(lines, "error: "+describe(file, m))
		}
	}
	return lines
}

// consequence says what the tables hold after a file that went wrong.
func consequence(f *dimp.File) string {
	switch {
	case f.Status == dimp.Failed && f.Applied > 0:
		return fmt.Sprintf("an older dimp applied %s of its records before it stopped; import the bundle again.", cli.Number(f.Applied))
	case f.Status == dimp.Failed && f.FillType == string(dto.KillAndFill):
		return "nothing of it was applied. A Kill And Fill is applied whole or not at all, so it has no rejects; mend the whole file."
	case f.Status == dimp.Failed:
		return "nothing of it was applied."
	case f.Status == dimp.Partial && f.RolledBack > 0:
		return fmt.Sprintf("%s good records were rolled back with the bad ones' batches; --on-error record keeps such records.",
			cli.Number(f.RolledBack))
	}
	return ""
}

// describe puts before a message where it applies: the file, unless that is "", the line and the record.
func describe(file string, m dimp.Message) string {
	var place []string
	if file != "" {
		place = append(place, file)
	}
	if m.Line > 0 {
		place = append(place, fmt.Sprint(sheet.LineWord(file), " ", m.Line))
	}
	if m.Key != "" {
		place = append(place, "record "+m.Key)
	}
	text := m.Message
	if len(place) > 0 {
		text = strings.Join(place, ", ") + ": " + text
	}
	if m.Count > 1 {
		text += fmt.Sprintf(" (%s times)", cli.Number(m.Count))
	}
	return text
}
