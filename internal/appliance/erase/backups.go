package erase

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/store/erasure"
)

// Backups is where a store's backups go, how many are kept, and when they are made.
type Backups struct {
	Folder   string
	Keep     int
	Schedule jobs.Schedule
}

// findInBackups puts the list of erasures beside the backups, and adds those that hold a person to a report.
func (s Store) findInBackups(ctx context.Context, p erasure.Person, erasures erasure.List, report *ErasureReport) {
	local := filepath.Join(s.Options.DataDir, "backups") // also where backups go if backup_to is out of reach
	folders := []string{local}
	switch {
	case s.Backups == nil:
		report.Warnings = append(report.Warnings,
			"only the data directory was searched for backups; older ones elsewhere may hold the person too")
	case filepath.Clean(s.Backups.Folder) != local:
		folders = append(folders, s.Backups.Folder)
	}
	traces := erasure.Traces(p, links.HoldersOfPeople(s.Links))
	for _, folder := range folders {
		location := backup.Location{Folder: folder, Options: s.Transfer}
		names, err := location.NoteErasures(ctx, erasures)
		if err != nil {
			report.Warnings = append(report.Warnings, fmt.Sprintf(
				"the erasure could not be noted in %s, whose backups may hold the person: %v; mend that, and erase the person again",
				location.Path(""), err))
		}
		for i, name := range names {
			candidate := RemainingCopy{Kind: "backup", Path: location.Path(name), Expires: "when it is removed"}
			if s.Backups != nil && filepath.Clean(folder) == filepath.Clean(s.Backups.Folder) {
				s.setExpiry(&candidate, len(names)-1-i)
			}
			holds, err := s.backupHolds(ctx, location, name, traces)
			report.addIfItMayHold(candidate, holds, err)
		}
	}
}

// setExpiry works out when a backup is pushed out, from how many are newer.
func (s Store) setExpiry(candidate *RemainingCopy, newer int) {
	toCome := max(1, s.Backups.Keep-newer)
	candidate.Expires = "after " + english.Plural(toCome, "more backup", "")
	zone := s.Options.TimeZone
	if zone == nil {
		zone = time.Local
	}
	at := time.Now()
	for i := 0; i < toCome && !at.IsZero(); i++ {
		at = s.Backups.Schedule.Next(at, zone)
	}
	candidate.ExpiresAt = at
}

func (s Store) backupHolds(ctx context.Context, location backup.Location, name string, traces []erasure.Trace) (bool, error) {
	file, _, err := location.Fetch(ctx, name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	db, err := backup.Open(ctx, s.URL, "") // it only tells which pg_restore to use
	if err != nil {
		return false, err
	}
	defer db.Close()
	return db.Has(ctx, file, traces)
}
