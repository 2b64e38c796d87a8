package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/doctor"
	"github.com/dimp/dimp/internal/appliance/problems"
)

// withoutSettings replaces the root command's hook that loads the settings, for a command that must run even if they are wrong.
func withoutSettings(*cobra.Command, []string) {}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "doctor",
		Short:            "Check PostgreSQL, folders, disk, clock and settings, and say how to mend each",
		Args:             cli.Takes(0, 0),
		PersistentPreRun: withoutSettings,
		RunE: func(command *cobra.Command, _ []string) error {
			report := a.examine(command.Context())
			err := a.print(report, func() { a.printExamination(report) })
			if err != nil || report.Status == doctor.Failed {
				return cli.Exit(cli.ExitFailed)
			}
			return nil
		},
	}
}

func (a *app) printExamination(report *doctor.Report) {
	for _, f := range report.Findings {
		fmt.Fprintf(a.out, "%-8s %-10s %s\n", f.Status, f.Check, cli.Plain(f.Message))
		for line := range strings.Lines(f.Mend) {
			fmt.Fprintf(a.out, "%19s %s\n", "", cli.Plain(strings.TrimSuffix(line, "\n")))
		}
	}
}

func (a *app) examine(ctx context.Context) *doctor.Report {
	report := &doctor.Report{}
	a.examineSettings(report)
	folders, dataDirUsable := a.examineFolders(report)
	databaseSize := a.examineDatabase(ctx, report, dataDirUsable)
	a.examineLinks(ctx, report)
	report.Disks(databaseSize, folders...)
	report.Synchronised()
	return report
}

func (a *app) examineSettings(report *doctor.Report) {
	if err := a.loadAndCheckSettings(); err != nil {
		for _, problem := range splitJoined(err) {
			report.Add(doctor.Failed, "settings", problem.Error(), "correct it; dimp serve --help lists the settings")
		}
		return
	}
	if a.DataDir == "" {
		report.Add(doctor.Failed, "settings", "there is no home folder to keep data in", "set data_dir")
		return
	}
	report.Add(doctor.OK, "settings", "valid", "")
}

func (a *app) loadAndCheckSettings() error {
	if err := a.Load(); err != nil {
		return err
	}
	_, err := a.TillEntrance()
	return err
}

// splitJoined returns the errors that errors.Join has put together, at any depth.
func splitJoined(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error }) //nolint:errorlint // an error that wraps a join has a text of its own
	if !ok {
		return []error{err}
	}
	var parts []error
	for _, part := range joined.Unwrap() {
		parts = append(parts, splitJoined(part)...)
	}
	return parts
}

// examineFolders returns the local folders that can be used, and whether the data directory is one.
func (a *app) examineFolders(report *doctor.Report) (usable []string, dataDirUsable bool) {
	examine := func(setting, path string, shared bool) bool {
		if a.backupLocation(path).Remote() {
			report.Add(doctor.OK, setting, "on another machine, and not tried; dimp backup tries it", "")
			if setting == "backup_to" && strings.HasPrefix(path, "ftp") && a.Database.BackupRecipient == "" {
				report.Add(doctor.Warning, setting, "over FTP, the server decides who can read the backups", "set backup_recipient")
			}
			return false
		}
		if path == "" || !report.Folder(setting, path, a.DataDir, shared) {
			return false
		}
		usable = append(usable, path)
		return true
	}
	const private, shared = false, true
	dataDirUsable = examine("data_dir", a.DataDir, private)
	examine("inbox", a.Serve.Inbox, shared)
	examine("archive", a.Serve.Archive, private)
	examine("backup_to", a.Database.BackupTo, private)
	return usable, dataDirUsable
}

// examineDatabase returns the database's size in bytes, or 0 if that is not known.
func (a *app) examineDatabase(ctx context.Context, report *doctor.Report, dataDirUsable bool) (size uint64) {
	mend := "check db, and that its server runs and lets this user in"
	if a.DB == "" {
		if !dataDirUsable {
			report.Add(doctor.Warning, "database", "not checked", "mend the above, and run dimp doctor again")
			return 0
		}
		canStart := report.Cluster(a.DataDir)
		if !canStart {
			return 0
		}
		mend = "mend what server.log names; if the cluster is damaged, move " + cluster.Dir(a.DataDir) + " away and run dimp restore"
	}
	err := a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
		return db.asItIs(ctx, func(d *backup.Database) (err error) {
			size, err = report.Database(ctx, d, time.Now().In(a.zone()))
			return err
		})
	})
	if err != nil {
		report.Add(doctor.Failed, "database", onOneLine(err.Error()), mend)
	}
	return size
}

// examiner is a link that can check the systems which it needs.
type examiner interface {
	Examine(context.Context) ([]problems.Problem, error)
}

func (a *app) examineLinks(ctx context.Context, report *doctor.Report) {
	for _, link := range a.Links {
		e, canExamine := link.(examiner)
		if !canExamine {
			continue
		}
		name := link.About().Name
		faults, err := e.Examine(ctx)
		if err != nil {
			report.Add(doctor.Failed, name, onOneLine(err.Error()), "check the "+name+"_ settings, and that their server runs")
		}
		for _, fault := range faults {
			report.Add(doctor.Failed, name, fault.Message, fault.Advice)
		}
	}
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
