package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/translators"
)

// optionalArg returns the argument at an index, or a default if there are too few.
func optionalArg(args []string, index int, fallback string) string {
	if index < len(args) {
		return args[index]
	}
	return fallback
}

func parseImportID(text string) (int32, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, cli.UsageError{Err: fmt.Errorf("%q is not the ID of an import; dimp status lists them", text)}
	}
	return int32(id), nil
}

// parseAtFlag reads the value of --at: a date, or a date and a time. Unless it ends in an offset, it is in zone.
func parseAtFlag(value string, zone *time.Location) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(value))
	text = strings.Replace(text, " ", "T", 1)
	const minutes, seconds = "2006-01-02T15:04", "2006-01-02T15:04:05"
	for _, layout := range []string{time.DateOnly, minutes, seconds} {
		if wallClock, err := time.Parse(layout, text); err == nil {
			return translators.Local(wallClock, zone, false), nil
		}
	}
	for _, layout := range []string{minutes + "Z07:00", minutes + "Z07", seconds + "Z07:00", seconds + "Z07"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.In(zone), nil
		}
	}
	const examples = `2026-06-30, "2026-06-30 18:00" or 2026-06-30T18:00:00-05:00`
	return time.Time{}, cli.UsageError{Err: fmt.Errorf("--at is %q; it must be year first, such as %s", value, examples)}
}
