package backup

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
	"github.com/dimp/dimp/internal/store/lack"
)

// The steps of a replay are the difference between the log that a restore replaces and the one that it brings.

// loggedImport is what a replay needs to know of an import.
type loggedImport struct {
	ID             int32
	Bundle, SHA256 string
	// Turn is 1 for the first import of a bundle, 2 for the second, and so on.
	Turn                      int
	Archive, Source           string
	Locale, TimeZone, StoreID string
	KeepGood                  bool
	Sheets                    string
	Approved                  bool
	// Commits are those of its standing files, in order.
	Commits []int64
	// Dropped names its files that were undone or discarded.
	Dropped []string
	// Standing and Undone name its files with those statuses.
	Standing, Undone []string
	Waits            bool
	// LastUndo is the ID of the latest undo of it, or 0.
	LastUndo int32
}

// importKey identifies an import in both logs. Its ID does not, since a replay gives new ones.
type importKey struct {
	bundle, sha256 string
	turn           int
}

func (i loggedImport) key() importKey { return importKey{i.Bundle, i.SHA256, i.Turn} }

// readImports works on the log of any release. In those without commit numbers, the files' IDs give the order.
func (d *Database) readImports(ctx context.Context) ([]loggedImport, error) {
	rows, _ := d.Conn.Query(ctx, `
		with file as (
			select import_id, name, status, waiting,
				case when status in ('processed', 'partial') then coalesce(
					(to_jsonb(f)->>'commit_number')::bigint, max(id) over (partition by import_id)) end as commit
			from dimp.import_file f
		), undo as (
			select undoes as target, max(id) as last from dimp.import group by undoes
		)
		select i.id, bundle, sha256, row_number() over (partition by bundle, sha256 order by i.id),
			archive, source, locale, time_zone, this_store_id, keep_good, coalesce(to_jsonb(i)->>'sheet_options', ''), approved,
			array_agg(distinct commit order by commit) filter (where commit is not null),
			array_agg(name) filter (where f.status in ('undone', 'discarded')),
			array_agg(name) filter (where commit is not null), array_agg(name order by name) filter (where f.status = 'undone'),
			bool_or(f.status = 'held' or waiting), coalesce(max(undo.last), 0)
		from dimp.import i join file f on f.import_id = i.id left join undo on target = i.id
		where undoes is null and sha256 <> ''
		group by i.id order by i.id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[loggedImport])
}

// planReplay returns the steps that lead from the restored log to the former one.
func planReplay(former formerLog, restored []loggedImport) []lack.Step {
	if !former.continues(restored) {
		return nil
	}
	before := map[importKey]loggedImport{}
	for _, i := range restored {
		before[i.key()] = i
	}
	var discards, unapplied []lack.Step
	undos := map[int64][]lack.Step{}   // by the undo's ID
	applied := map[int64][]lack.Step{} // by commit
	for _, now := range former.imports {
		then, isInBackup := before[now.key()]
		if isInBackup && len(then.Commits) > 0 && len(now.Commits) == 0 {
			undos[int64(now.LastUndo)] = []lack.Step{then.step(lack.Undo)}
			continue
		}
		undos[int64(now.LastUndo)] = append(undos[int64(now.LastUndo)], now.partsUndoneSince(then)...)
		newCommits := now.Commits[min(len(then.Commits), len(now.Commits)):]
		for n, commit := range newCommits {
			step := now.step(lack.Import)
			step.Waits = now.Waits || n < len(newCommits)-1
			step.Force = now.Turn > 1 && !isInBackup && n == 0
			applied[commit] = []lack.Step{step}
			if n == len(newCommits)-1 {
				applied[commit] = append(applied[commit], now.itemsUndone()...)
			}
		}
		switch {
		case len(newCommits) > 0:
		case then.Waits && !now.Waits && len(now.Dropped) > len(then.Dropped):
			discards = append(discards, then.step(lack.Discard))
		case !isInBackup && now.Waits:
			step := now.step(lack.Import)
			step.Force = now.Turn > 1
			unapplied = append(unapplied, step)
		case !isInBackup && len(now.Dropped) > 0 && now.Turn == 1:
			// It changes no data. But the log must know it, or it would be applied if it came again.
			discards = append(discards, now.step(lack.Import))
		}
	}
	return slices.Concat(inOrder(undos), discards, inOrder(applied), unapplied, former.pending)
}

// partsUndoneSince returns the steps that undo the files and items which stood in the backup, and are undone now.
func (i loggedImport) partsUndoneSince(then loggedImport) (steps []lack.Step) {
	for _, step := range i.itemsUndone() {
		if slices.Contains(then.Standing, step.File) {
			step.ImportID = then.ID
			steps = append(steps, step)
		}
	}
	files := then.step(lack.Undo)
	files.Parts = slices.DeleteFunc(slices.Clone(i.Undone), func(name string) bool { return !slices.Contains(then.Standing, name) })
	if len(files.Parts) > 0 {
		steps = append(steps, files)
	}
	return steps
}

// itemsUndone returns a step for each item that has been undone while the rest of its file stands.
// The log has each as a file of its own, with a name such as "item 3101 of Item.xml".
func (i loggedImport) itemsUndone() (steps []lack.Step) {
	for _, part := range i.Undone {
		for _, file := range i.Standing {
			rest, isItem := strings.CutPrefix(part, "item ")
			item, isOfFile := strings.CutSuffix(rest, " of "+file)
			if isItem && isOfFile {
				steps = append(steps, lack.Step{
					Action: lack.Undo, Bundle: i.Bundle, SHA256: i.SHA256, Parts: []string{part}, Item: item, File: file,
				})
			}
		}
	}
	return steps
}

func inOrder(steps map[int64][]lack.Step) (ordered []lack.Step) {
	for _, number := range slices.Sorted(maps.Keys(steps)) {
		ordered = append(ordered, steps[number]...)
	}
	return ordered
}

// continues reports whether the former log has grown from a restored one. If it has
// not, the backup is another store's or is the newer of the two, and nothing is replayed.
func (former formerLog) continues(restored []loggedImport) bool {
	known := map[string]bool{}
	for _, i := range former.imports {
		known[i.SHA256] = true
	}
	for _, step := range former.pending {
		known[step.SHA256] = true
	}
	return !slices.ContainsFunc(restored, func(i loggedImport) bool { return len(i.Commits) > 0 && !known[i.SHA256] })
}

func (i loggedImport) step(action string) lack.Step {
	step := lack.Step{Action: action, Bundle: i.Bundle, SHA256: i.SHA256}
	if action != lack.Import {
		step.ImportID = i.ID
		return step
	}
	step.Copies = []string{i.Archive, i.Source}
	step.Reading = dao.Reading{Locale: i.Locale, TimeZone: i.TimeZone, StoreID: i.StoreID, KeepGood: i.KeepGood, Sheets: i.Sheets}
	step.Dropped = slices.DeleteFunc(slices.Clone(i.Dropped), func(name string) bool {
		return slices.ContainsFunc(i.itemsUndone(), func(undo lack.Step) bool { return undo.Parts[0] == name })
	})
	step.Waits = i.Waits
	step.Approved = i.Approved
	return step
}
