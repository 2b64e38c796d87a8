package backup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/lack"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
	"github.com/dimp/dimp/xsd"
)

// A backup is older than the store, so a restore can leave the tills without bundles that
// have come since. Those are known from the log that the restore replaces, and from the archive.

// formerLog is what the import log had before a restore.
type formerLog struct {
	files    []lack.Lost // those that were applied or were to be, the oldest first
	archived []string    // the names of its bundles in the archive, whatever became of them
	imports  []loggedImport
	pending  []lack.Step // what was left of an earlier restore's replay
}

// readFormerLog reads the log of a database, whichever release has written it.
func (d *Database) readFormerLog(ctx context.Context) (log formerLog, err error) {
	var knowsLacks, knowsReplays bool
	const findTables = "select to_regclass('dimp.lack') is not null, to_regclass('dimp.replay_step') is not null"
	if err := d.Conn.QueryRow(ctx, findTables).Scan(&knowsLacks, &knowsReplays); err != nil {
		return log, err
	}
	if knowsReplays {
		pending, err := lack.PendingSteps(ctx, d.Conn)
		if err != nil {
			return log, err
		}
		for _, p := range pending {
			log.pending = append(log.pending, p.Step)
		}
	}
	log.imports, err = d.readImports(ctx)
	if err != nil {
		return log, err
	}
	queries := []string{`
		select bundle, sha256, name, type, created_at
		from dimp.import i join dimp.import_file f on f.import_id = i.id
		where undoes is null and (f.status in ('processed', 'partial', 'held') or waiting)
		order by i.id, f.id`}
	if knowsLacks { // what an earlier restore has lost is still lost
		queries = append(queries,
			"select bundle, sha256, name, type, created_at from dimp.lack where kind = 'restored' and settled_by is null order by id")
	}
	for _, query := range queries {
		rows, _ := d.Conn.Query(ctx, query)
		log.files, err = pgx.AppendRows(log.files, rows, pgx.RowToStructByPos[lack.Lost])
		if err != nil {
			return log, err
		}
	}
	log.archived, err = d.archivedNames(ctx)
	return log, err
}

func (d *Database) archivedNames(ctx context.Context) ([]string, error) {
	return d.queryStrings(ctx, "select regexp_replace(archive, '.*/', '') from dimp.import where archive <> ''")
}

// reportLost opens a problem if the restored log lacks bundles of the former log, or of the archive.
// It also plans the replay.
func (d *Database) reportLost(ctx context.Context, former formerLog) error {
	archived, err := d.archivedNames(ctx)
	if err != nil {
		return err
	}
	lost := former.files
	for _, path := range bundlesIn(d.BundleArchive, slices.Concat(archived, former.archived)) {
		lost = append(lost, filesOf(ctx, path)...)
	}
	restored, err := d.readImports(ctx)
	if err != nil {
		return err
	}
	steps := planReplay(former, restored)
	return pgx.BeginFunc(ctx, d.Conn, func(tx pgx.Tx) error {
		if err := lack.NoteLost(ctx, tx, lost); err != nil {
			return err
		}
		if len(former.imports) == 0 && len(steps) == 0 {
			return nil // on a new machine, any replay that the backup was in the middle of goes on
		}
		if err := lack.PlanReplay(ctx, tx, steps); err != nil || len(steps) == 0 {
			return err
		}
		return oweImport(ctx, tx)
	})
}

// oweImport has dimp serve run the inbox's job at once, or when it next starts, unless that is disabled.
// If the backup is from before any server declared the job, the next one to start completes its row.
func oweImport(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		insert into dimp.job (name, description, schedule, time_zone, offered, enabled_by_default, known_since, last_started_at, owed)
		values ($1, '', 'off', 'UTC', false, true, now(), now(), true)
		on conflict (name) do update set owed = true, retry_at = null`, inbox.JobName)
	return err
}

// bundlesIn returns the paths of a folder's files, but for those with known names. The oldest is first.
func bundlesIn(folder string, known []string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a new machine has no archive
	slices.Sort(known)
	archivedAt := map[string]time.Time{}
	for _, entry := range entries {
		_, isKnown := slices.BinarySearch(known, entry.Name())
		info, err := entry.Info()
		if isKnown || err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		paths = append(paths, path)
		archivedAt[path] = info.ModTime()
	}
	slices.SortStableFunc(paths, func(a, b string) int { return archivedAt[a].Compare(archivedAt[b]) })
	return paths
}

// filesOf returns the feeds in a bundle. What is no bundle has none.
func filesOf(ctx context.Context, path string) (files []lack.Lost) {
	bundle, err := manifests.Open(path, manifests.Limits{
		Entries: dimp.DefaultMaxEntries, ExpandedSize: dimp.DefaultMaxExpandedSize, Ratio: dimp.DefaultMaxExpansionRatio,
	})
	if err != nil {
		return nil
	}
	defer bundle.Close()
	if err := bundle.Digest(ctx); err != nil {
		return nil
	}
	var createdAt *time.Time
	if created, _ := dimp.Inspect(ctx, path, dimp.Options{}); !created.IsZero() {
		createdAt = &created
	}
	for _, file := range bundle.Files {
		feed := feedOf(ctx, bundle, file)
		if feed == nil {
			continue
		}
		files = append(files, lack.Lost{
			Bundle: manifests.Name(path), SHA256: bundle.SHA256, Name: file.Name, Type: string(feed.Type), CreatedAt: createdAt,
		})
	}
	return files
}

// feedOf returns the feed that a file's name or else its root element selects, or nil.
func feedOf(ctx context.Context, bundle *manifests.Bundle, file manifests.File) *translators.Feed {
	name := file.Name
	if sheet.IsSheet(name) {
		return feedOfSheet(ctx, bundle, file)
	}
	if feed := translators.ByName(name); feed != nil {
		return feed
	}
	content, _, err := bundle.Open(ctx, name)
	if err != nil {
		return nil
	}
	defer content.Close()
	root, _ := xsd.RootName(content) // a file that is not XML is no feed either
	return translators.ByRoot(root)
}

// feedOfSheet goes by a sheet's header. One that needs a mapping to be read is taken for an item sheet.
func feedOfSheet(ctx context.Context, bundle *manifests.Bundle, file manifests.File) *translators.Feed {
	typ := dto.ItemType
	if feed, err := sheetfeed.Open(sheetfeed.InBundle(ctx, bundle, file), sheetfeed.Options{}, time.UTC); err == nil {
		typ = feed.Type
	}
	return translators.ByName(string(typ))
}
