package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/migrations"
)

func (a *app) backupLocation(folder string) backup.Location {
	return backup.Location{
		Folder:    folder,
		Options:   a.Serve.Transfer,
		Recipient: a.Database.BackupRecipient,
		Identity:  a.Database.BackupIdentity,
	}
}

var errNoBackupFolder = cli.UsageError{Err: errors.New("there is no home folder to keep backups in; set --backup-to or --data-dir")}

// keepingCommands are those about what the store keeps, and for how long.
func (a *app) keepingCommands() []*cobra.Command {
	return []*cobra.Command{a.backupCommand(), a.restoreCommand(), a.eraseCommand()}
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE|DIR]",
		Short: "Back up the database",
		Long: `Back up the database to backup_to, and remove all but the latest backup_keep there.
Given a file or a folder, write there instead and remove nothing.`,
		Example: "  dimp backup\n  dimp backup /media/usb/\n  dimp backup before-stocktake.dump",
		Args:    cli.Takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
				path, _, err := a.backUpTo(ctx, db, optionalArg(args, 0, ""))
				if err != nil {
					return err
				}
				return a.print(written{[]string{path}}, func() { fmt.Fprintln(a.out, "Wrote", cli.Plain(path)) })
			})
		},
	}
}

// backUp makes one backup and prunes old ones, and says what it did.
func (a *app) backUp(ctx context.Context, db database) (summary string, err error) {
	path, removed, err := a.backUpTo(ctx, db, "")
	switch {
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

// backUpTo writes a backup to a file or into a folder. A target of "" means
// backup_to, and only then are old backups removed.
func (a *app) backUpTo(ctx context.Context, db database, target string) (path string, removed int, err error) {
	destination := a.backupLocation(target)
	keep := 0 // all
	if target == "" {
		if a.Database.BackupTo == "" {
			return "", 0, errNoBackupFolder
		}
		destination = a.backupLocation(a.Database.BackupTo)
		keep = a.Database.BackupKeep
	}
	err = db.asItIs(ctx, func(d *backup.Database) (err error) {
		// A database that has never been used gets its tables first, so that its backup can be restored.
		version, err := migrations.Version(ctx, d.Conn)
		if err == nil && version == 0 {
			if err := migrations.Apply(ctx, d.Conn); err != nil {
				return err
			}
		}
		if target == "" || isFolder(destination) {
			path, removed, err = destination.Add(ctx, d, keep)
			return err
		}
		path = target
		return files.Write(path, func(to io.Writer) error { return destination.Write(ctx, d, to) })
	})
	return path, removed, err
}

func isFolder(s backup.Location) bool {
	info, err := os.Stat(s.Folder)
	return err == nil && info.IsDir() || s.Remote() || strings.HasSuffix(s.Folder, "/")
}

func (a *app) restoreCommand() *cobra.Command {
	var force, withLinks bool
	command := &cobra.Command{
		Use:   "restore [FILE]",
		Short: "Restore a backup, by default the latest",
		Long: `Give dimp's tables the rows of a backup, in one transaction. FILE is a path, or a
name in backup_to. Your own views and grants stay, and tills keep reading.`,
		Example: "  dimp restore\n  dimp restore --force before-stocktake.dump",
		Args:    cli.Takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			file, path, err := a.fetchBackup(ctx, optionalArg(args, 0, ""))
			if err != nil {
				return err
			}
			defer file.Close()
			erasures := a.erasuresBesideBackups(ctx, optionalArg(args, 0, ""))
			return a.withDatabase(ctx, func(db database) error {
				if err := a.restore(ctx, db, file, erasures, force, withLinks); err != nil {
					return err
				}
				if err := a.reviewLinks(ctx, db); err != nil {
					a.warn("the links' problems may be missing from the list until dimp serve starts: " + err.Error())
				}
				return a.print(map[string]string{"restored": path}, func() { fmt.Fprintln(a.out, "Restored", cli.Plain(path)) })
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "restore even though the database has imports")
	command.Flags().BoolVar(&withLinks, "links", false,
		"restore the links' records too, although they then forget what they have sent since")
	return command
}

// erasuresBesideBackups returns the erasures that are noted in backup_to, and where a restore's argument points.
// A folder that is out of reach must not stop a restore, so that is only a warning.
func (a *app) erasuresBesideBackups(ctx context.Context, name string) (all erasure.List) {
	folders := []string{a.Database.BackupTo}
	if isFolder(a.backupLocation(name)) {
		folders = append(folders, name)
	} else if name != "" {
		folders = append(folders, filepath.Dir(name))
	}
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		noted, err := a.backupLocation(folder).Erasures(ctx)
		if err != nil {
			a.warn("erasures that are noted only beside the backups are not carried out again: " + err.Error())
		}
		all = all.With(noted)
	}
	return all
}

func (a *app) restore(ctx context.Context, db database, file *os.File, erasures erasure.List, force, withLinks bool) error {
	return db.asItIs(ctx, func(d *backup.Database) error {
		onWait := func() { fmt.Fprintln(a.err, "Waiting for an import to finish.") }
		d.BundleArchive = a.Serve.Archive
		d.DataDir = a.DataDir
		d.Erasures = erasures
		d.RestoreLinks = withLinks
		d.Holders = links.HoldersOfPeople(a.Links)
		if err := d.Restore(ctx, file, force, onWait); err != nil {
			return err
		}
		if err := a.warnIfBehind(ctx, d); err != nil {
			return err
		}
		if db.private == nil {
			return nil
		}
		return cluster.GrantTills(ctx, d.Conn)
	})
}

// reviewLinks works the links' problems out anew, since the restored list may be older than their records.
func (a *app) reviewLinks(ctx context.Context, db database) error {
	server, err := a.newServer(ctx, db, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer server.Close()
	return links.ReviewProblems(ctx, a.Links...)
}

// warnIfBehind says at once what a restore has left the tills without.
func (a *app) warnIfBehind(ctx context.Context, d *backup.Database) error {
	open, err := problems.List(ctx, d.Conn)
	for _, p := range open {
		if p.Kind == problems.Restored || p.Kind == problems.LinksRestored {
			a.warn(fault.Join(p.Message, p.Advice))
		}
	}
	return err
}

// fetchBackup opens the backup that a name stands for: the latest in a folder, a file,
// or one in backup_to. A name of "" is the latest in backup_to.
func (a *app) fetchBackup(ctx context.Context, name string) (_ *os.File, path string, _ error) {
	if place := a.backupLocation(name); isFolder(place) {
		return place.Fetch(ctx, "")
	}
	file, err := os.Open(name)
	if err == nil {
		file, err = a.backupLocation("").Decrypt(file)
		return file, name, err
	}
	isPath := strings.Contains(name, "/")
	if isPath || !errors.Is(err, os.ErrNotExist) {
		return nil, name, err
	}
	if a.Database.BackupTo == "" {
		return nil, "", errNoBackupFolder
	}
	return a.backupLocation(a.Database.BackupTo).Fetch(ctx, name)
}
