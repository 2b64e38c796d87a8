package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/transfer"
	"github.com/dimp/dimp/migrations"
)

func (a *app) shelf(location string) backup.Shelf {
	return backup.Shelf{Location: location, Options: transfer.Options{KnownHosts: a.Serve.KnownHosts, IdentityFile: a.Serve.IdentityFile, CAFile: a.Serve.CAFile}}
}

var errNoBackupFolder = usageError{errors.New("there is no home folder to keep backups in; set --backup-to or --data-dir")}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "backup [FILE|DIR]",
		Short:   "Back up the database",
		Long:    "Back up the database to backup_to, and remove all but the latest backup_keep there.\nGiven a file or a folder, write there instead and remove nothing.",
		Example: "  dimp backup\n  dimp backup /media/usb/\n  dimp backup before-stocktake.dump",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
				path, _, err := a.backUpTo(ctx, db, strings.Join(args, ""))
				if err != nil {
					return err
				}
				return a.print(written{[]string{path}}, func() { fmt.Fprintln(a.out, "Wrote", plain(path)) })
			})
		},
	}
}

// backUp makes one backup and prunes old ones, and says what it did.
func (a *app) backUp(ctx context.Context, db database) (summary string, err error) {
	switch path, removed, err := a.backUpTo(ctx, db, ""); {
	case errors.Is(err, backup.ErrEmpty):
		return err.Error(), nil
	case err != nil:
		return "", err
	case removed > 0:
		return fmt.Sprintf("wrote %s and removed %d older", path, removed), nil
	default:
		return "wrote " + path, nil
	}
}

func (a *app) backUpTo(ctx context.Context, db database, target string) (path string, removed int, err error) {
	shelf, keep := a.shelf(target), 0
	if target == "" {
		if shelf, keep = a.shelf(a.Database.BackupTo), a.Database.BackupKeep; shelf.Location == "" {
			return "", 0, errNoBackupFolder
		}
	}
	err = db.asItIs(ctx, func(d *backup.Database) (err error) {
		if version, err := migrations.Version(ctx, d.Conn); err == nil && version == 0 { // else there would be nothing to restore
			if err := migrations.Apply(ctx, d.Conn); err != nil {
				return err
			}
		}
		if target == "" || isFolder(shelf) {
			path, removed, err = shelf.Add(ctx, d, keep)
			return err
		}
		path = target
		return files.Write(path, func(to io.Writer) error { return d.Dump(ctx, to) })
	})
	return path, removed, err
}

func isFolder(s backup.Shelf) bool {
	info, err := os.Stat(s.Location)
	return err == nil && info.IsDir() || s.Remote() || strings.HasSuffix(s.Location, "/")
}

func (a *app) restoreCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:     "restore [FILE]",
		Short:   "Restore a backup, by default the latest",
		Long:    "Give dimp's tables the rows of a backup, in one transaction. FILE is a path, or a\nname in backup_to. Your own views and grants stay, and tills keep reading.",
		Example: "  dimp restore\n  dimp restore --force before-stocktake.dump",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			file, path, err := a.fetchBackup(ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			defer file.Close()
			return a.withDatabase(ctx, func(db database) error {
				return db.asItIs(ctx, func(d *backup.Database) error {
					err := d.Restore(ctx, file, force, func() { fmt.Fprintln(a.err, "Waiting for an import to finish.") })
					if err == nil && db.private != nil {
						err = cluster.GrantTills(ctx, d.Conn)
					}
					if err != nil {
						return err
					}
					return a.print(map[string]string{"restored": path}, func() { fmt.Fprintln(a.out, "Restored", plain(path)) })
				})
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "restore even though the database has imports")
	return command
}

func (a *app) fetchBackup(ctx context.Context, name string) (_ *os.File, path string, _ error) {
	if shelf := a.shelf(name); isFolder(shelf) {
		return shelf.Fetch(ctx, "")
	}
	if file, err := os.Open(name); !errors.Is(err, os.ErrNotExist) || strings.Contains(name, "/") {
		return file, name, err
	}
	if a.Database.BackupTo == "" {
		return nil, "", errNoBackupFolder
	}
	return a.shelf(a.Database.BackupTo).Fetch(ctx, name)
}
