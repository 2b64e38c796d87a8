package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/dimp/dimp/internal/appliance/backup"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/migrations"
)

func TestAnOlderClusterIsBackedUpAndMigrated(t *testing.T) {
	var warnings strings.Builder
	ctx, a := t.Context(), &app{Settings: settings.New(), err: &warnings}
	a.DataDir, a.Database.BackupTo = t.TempDir(), filepath.Join(os.DevNull, "backups")
	owner := os.Geteuid()
	if owner == 0 { // root works in the service user's folder
		owner = 65534
	}
	err := errors.Join(os.Chown(a.DataDir, owner, -1), a.holdDatabase(ctx, cluster.Acquire, func(db database) error {
		return db.asItIs(ctx, func(d *backup.Database) error {
			old := stdlib.OpenDB(*d.Conn.Config())
			defer old.Close()
			_, schemaErr := d.Conn.Exec(ctx, "create schema dimp")
			provider, err := goose.NewProvider(goose.DialectPostgres, old, os.DirFS("../../migrations"),
				goose.WithTableName("dimp.schema_version"))
			if err == nil {
				_, err = provider.UpTo(ctx, 3)
			}
			for range 2 {
				err = errors.Join(err, a.withDatabase(ctx, func(database) error { return nil }))
			}
			if version, _ := migrations.Version(ctx, d.Conn); version != migrations.Latest() {
				t.Errorf("the cluster is at version %d", version)
			}
			return errors.Join(schemaErr, err)
		})
	}))
	if err != nil {
		t.Fatal(err)
	}
	if made, _ := filepath.Glob(a.DataDir + "/backups/*"); len(made) != 1 || !strings.Contains(warnings.String(), "backups instead") {
		t.Errorf("the backups are %v, and the warnings %q", made, &warnings)
	}
	_ = filepath.WalkDir(a.DataDir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("%s does not belong to the data directory's owner", path)
		}
		return nil
	})
}

func TestTheSettingsTemplateHoldsTheDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dimp.yaml")
	uncommented := regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(settingsTemplate("/var/lib/dimp"), "$1")
	s := settings.New(all.Links()...)
	if err := errors.Join(os.WriteFile(path, []byte(uncommented), 0o600), s.Flags().Set("config", path), s.Load()); err != nil {
		t.Fatal(err)
	}
	defaults := settings.New(all.Links()...).List()
	for i, got := range s.List() {
		if want := defaults[i].Value; want != "" && (got.Value != want || !strings.HasPrefix(got.Source, path)) {
			t.Errorf("%s is %q from %s, want %q from the file", got.Name, got.Value, got.Source, want)
		}
	}
}
