package backup

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/migrations"
)

// ErrInUse reports a restore that would replace imports.
var ErrInUse = errors.New("the database has imports, which a restore replaces; add --force if that is what you want")

// Restore gives dimp's tables the rows of a backup, wholly or not at all. It
// holds the import lock until Close, and calls waiting if it must wait for that.
func (d *Database) Restore(ctx context.Context, file *os.File, force bool, waiting func()) error {
	backupVersion, err := archive{file, d}.version(ctx)
	if err != nil {
		return err
	}
	if backupVersion > migrations.Latest() {
		return errors.New("the backup was made by a newer dimp; upgrade dimp")
	}
	if err := importlog.Lock(ctx, d.Conn, waiting); err != nil {
		return err
	}
	hasImports, err := d.HasImports(ctx)
	if err != nil {
		return err
	}
	if hasImports && !force {
		return ErrInUse
	}
	var former formerLog
	if hasImports {
		former, err = d.readFormerLog(ctx)
		if err != nil {
			return err
		}
	}
	databaseVersion, err := migrations.Version(ctx, d.Conn)
	if err != nil {
		return err
	}
	erasures, err := d.knownErasures(ctx)
	if err != nil {
		return err
	}
	eraseAgain, err := erasures.Script(d.Holders)
	if err != nil {
		return err
	}
	// Rows fit only into tables of their own version. If the versions differ, bring both to the latest.
	// Erasing needs the latest too.
	versionsDiffer := databaseVersion != 0 && databaseVersion != backupVersion
	if versionsDiffer || len(erasures) > 0 && backupVersion < migrations.Latest() {
		if backupVersion < migrations.Latest() {
			file, err = d.migrateBackup(ctx, file)
			if err != nil {
				return fmt.Errorf("migrate the backup: %w", err)
			}
			defer file.Close()
		}
		if err := migrations.Apply(ctx, d.Conn); err != nil {
			return err
		}
	}
	hasNewerLinks, err := d.hasNewerLinks(ctx, archive{file, d})
	if err != nil {
		return err
	}
	d.keepsLinks = hasNewerLinks && !d.RestoreLinks
	if err := d.loadAndMigrate(ctx, file, eraseAgain); err != nil {
		return err
	}
	// The rows have been restored, so not even a stop may leave this unsaid.
	unstoppable := context.WithoutCancel(ctx)
	if err := errors.Join(d.reportLost(unstoppable, former), d.reportOldLinks(unstoppable)); err != nil {
		return fmt.Errorf("the backup was restored, but what it lacks could not be noted: %w", err)
	}
	if err := pgx.BeginFunc(ctx, d.Conn, func(tx pgx.Tx) error { return erasure.ReviewLacks(ctx, tx) }); err != nil {
		return err
	}
	if err := erasures.SaveCopy(d.DataDir); err != nil {
		return err
	}
	_, err = d.Conn.Exec(ctx, "analyze")
	return err
}

// loadAndMigrate loads a backup, tells the tills, and brings the tables to the latest version.
func (d *Database) loadAndMigrate(ctx context.Context, file *os.File, amendments []string) error {
	raiseVersion, err := d.raiseVersion(ctx)
	if err != nil {
		return err
	}
	skipUsedNumbers, err := d.skipUsedNumbers(ctx)
	if err != nil {
		return err
	}
	if err := d.load(ctx, archive{file, d}, append(amendments, raiseVersion, skipUsedNumbers)...); err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	loaded, err := migrations.Version(ctx, d.Conn)
	if err != nil || loaded == migrations.Latest() {
		return err
	}
	if err := migrations.Apply(ctx, d.Conn); err != nil {
		return err
	}
	_, err = d.Conn.Exec(ctx, raiseVersion+";"+skipUsedNumbers) // the tables may have been too old for these
	return err
}

// migrateBackup returns an older backup as it would be after the migrations, which
// it runs in a database of its own.
func (d *Database) migrateBackup(ctx context.Context, file *os.File) (_ *os.File, err error) {
	config := d.Conn.Config()
	config.Database = "dimp_restore_" + strings.ToLower(rand.Text())
	if _, err := d.Conn.Exec(ctx, "create database "+config.Database+" template template0 encoding 'UTF8'"); err != nil {
		return nil, fmt.Errorf("%w; give the user CREATEDB, or restore into an empty database", err)
	}
	defer func() {
		_, dropErr := d.Conn.Exec(context.WithoutCancel(ctx), "drop database "+config.Database+" with (force)")
		err = errors.Join(err, dropErr)
	}()
	scratch := &Database{address: withName(d.address, config.Database)}
	scratch.Conn, err = pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	if err := scratch.load(ctx, archive{file, scratch}); err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, scratch.Conn); err != nil {
		return nil, err
	}
	return tempFile(func(to io.Writer) error { return scratch.Dump(ctx, to) })
}

// withName returns the address of another database. Of two names, libpq takes the last.
func withName(address, name string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme == "":
		return address + " dbname=" + name
	case u.RawQuery != "":
		return address + "&dbname=" + name
	}
	return strings.TrimSuffix(address, "?") + "?dbname=" + name
}

// load pipes pg_restore into psql. If either fails or dimp dies, the commit is never sent.
// The amendments are statements that run on the restored rows, before anybody sees those.
func (d *Database) load(ctx context.Context, backup archive, amendments ...string) error {
	p, err := d.plan(ctx, backup)
	if err != nil {
		return err
	}
	script, to := io.Pipe()
	scriptEnded := make(chan error, 1)
	go func() {
		err := backup.script(ctx, to, p.entries)
		scriptEnded <- err
		to.CloseWithError(err)
	}()
	rest := bufio.NewReader(script)
	preamble := readPreamble(rest)
	input := io.MultiReader(
		statements("set client_min_messages = error", "set client_encoding = 'UTF8'",
			database.DefaultsSQL(d.Conn.Config().RuntimeParams), "begin"),
		statements(p.before...),
		preamble,
		rest,
		statements(amendments...),
		statements(append(p.after, "commit")...),
	)
	err = d.run(ctx, "psql", streams{in: input},
		"--no-psqlrc", "--quiet", "--no-password", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", "--dbname="+d.address)
	select {
	case scriptErr := <-scriptEnded:
		return errors.Join(scriptErr, err)
	default: // psql has failed, and pg_restore's broken pipe would add nothing
		_ = script.Close() // never fails
		<-scriptEnded      //nolint:errcheck // that broken pipe
		return err
	}
}

func statements(list ...string) io.Reader {
	return strings.NewReader(strings.Join(list, ";\n") + ";\n")
}

// readPreamble reads the start of pg_restore's script, and returns it without a setting that servers before 17 refuse.
func readPreamble(script *bufio.Reader) io.Reader {
	var start strings.Builder
	for {
		line, err := script.ReadString('\n') // the pipe repeats an error to the next reader
		if !strings.HasPrefix(line, "SET transaction_timeout ") {
			start.WriteString(line)
		}
		if err != nil || strings.HasPrefix(line, "SET client_encoding ") {
			return strings.NewReader(start.String())
		}
	}
}
