package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/localtime"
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
	at, err := localtime.Parse("--at", value, zone)
	if err != nil {
		return at, cli.UsageError{Err: err}
	}
	return at, nil
}
