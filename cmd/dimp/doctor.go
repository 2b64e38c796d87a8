package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/doctor"
)

// withoutSettings stands in for the hook that loads the settings.
func withoutSettings(*cobra.Command, []string) {}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "doctor",
		Short:            "Check PostgreSQL, folders, disk, clock and settings, and say how to mend each",
		Args:             takes(0, 0),
		PersistentPreRun: withoutSettings,
		RunE: func(command *cobra.Command, _ []string) error {
			report := a.examine(command.Context())
			err := a.print(report, func() {
				for _, f := range report.Findings {
					fmt.Fprintf(a.out, "%-8s %-10s %s\n", f.Status, f.Check, plain(f.Message))
					for line := range strings.Lines(f.Mend) {
						fmt.Fprintf(a.out, "%19s %s\n", "", plain(strings.TrimSuffix(line, "\n")))
					}
				}
			})
			if err != nil || report.Status == doctor.Failed {
				return exit(exitFailed)
			}
			return nil
		},
	}
}

func (a *app) examine(ctx context.Context) *doctor.Report {
	r := &doctor.Report{}
	a.examineSettings(r)
	var folders []string
	usable := false
	for _, f := range []struct{ setting, path string }{
		{"data_dir", a.DataDir}, {"inbox", a.Serve.Inbox}, {"archive", a.Serve.Archive}, {"backup_to", a.Database.BackupTo},
	} {
		if a.shelf(f.path).Remote() {
			r.Add(doctor.OK, f.setting, "on another machine, and not tried; dimp backup tries it", "")
		} else if f.path != "" && r.Folder(f.setting, f.path, a.DataDir, f.setting == "inbox") {
			folders, usable = append(folders, f.path), usable || f.setting == "data_dir"
		}
	}
	var size uint64
	if a.DB != "" || usable && r.Cluster(a.DataDir) {
		err := a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
			return db.asItIs(ctx, func(d *backup.Database) (err error) {
				size, err = r.Database(ctx, d, time.Now().In(a.zone()))
				return err
			})
		})
		if mend := "check db, and that its server runs and lets this user in"; err != nil {
			if a.DB == "" {
				mend = "mend what server.log names; if the cluster is damaged, move " + cluster.Dir(a.DataDir) + " away and run dimp restore"
			}
			r.Add(doctor.Failed, "database", strings.Join(strings.Fields(err.Error()), " "), mend)
		}
	} else if !usable {
		r.Add(doctor.Warning, "database", "not checked", "mend the above, and run dimp doctor again")
	}
	r.Disks(size, folders...)
	r.Synchronised()
	return r
}

func (a *app) examineSettings(r *doctor.Report) {
	err := a.Load()
	if err == nil {
		err = a.CheckTills()
	}
	switch {
	case err != nil:
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			r.Add(doctor.Failed, "settings", problem, "correct it; dimp serve --help lists the settings")
		}
	case a.DataDir == "":
		r.Add(doctor.Failed, "settings", "there is no home folder to keep data in", "set data_dir")
	default:
		r.Add(doctor.OK, "settings", "valid", "")
	}
}
