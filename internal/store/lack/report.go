package lack

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
	"github.com/dimp/dimp/internal/store/importlog"
)

// importKinds are the kinds of problem whose subject is an import.
var importKinds = []string{
	problems.Held, problems.Waiting, problems.Failed, problems.CutOff, problems.Partial, problems.Undone, problems.Discarded,
}

// Subject is that of an import's problems.
func Subject(importID int32) string { return strconv.Itoa(int(importID)) }

// StuckSubject is that of the problem of a waiting import that cannot go on.
func StuckSubject(importID int32) string { return Subject(importID) + " waiting" }

// Report opens and closes the problems of some imports, so that they say what is lacking now.
// The ID 0 stands for what a restore has lost.
func Report(ctx context.Context, tx pgx.Tx, importIDs ...int32) error {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(importIDs))) {
		var err error
		if id == 0 {
			err = reportRestore(ctx, tx)
		} else {
			err = reportImport(ctx, tx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Remains reports whether any of an import's data is still lacking.
func Remains(ctx context.Context, db database.Session, importID int32) (remains bool, err error) {
	err = db.QueryRow(ctx, "select exists (select from dimp.lack where kind = 'import' and import_id = $1 and settled_by is null)",
		importID).Scan(&remains)
	return remains, err
}

// shortfall is what is lacking of one file.
type shortfall struct {
	file    *importlog.File // nil if the bundle's files are not known
	records int
}

func reportImport(ctx context.Context, tx pgx.Tx, id int32) error {
	i, err := importlog.ImportByID(ctx, tx, id)
	if err != nil {
		return err
	}
	byKind, err := shortfallsOf(ctx, tx, i)
	if err != nil {
		return err
	}
	for _, kind := range importKinds {
		if len(byKind[kind]) == 0 {
			err = problems.Close(ctx, tx, kind, Subject(id))
		} else {
			err = problems.Open(ctx, tx, describe(kind, i, byKind[kind]))
		}
		if err != nil {
			return err
		}
	}
	if len(byKind) == 0 {
		if err := problems.Close(ctx, tx, problems.Repeat, Subject(id)); err != nil {
			return err
		}
	}
	if !i.Waits() {
		if err := problems.Close(ctx, tx, problems.Failed, StuckSubject(id)); err != nil {
			return err
		}
	}
	return reportGap(ctx, tx, i)
}

// shortfallsOf returns what is lacking of an import, by the kind of problem that it is.
func shortfallsOf(ctx context.Context, tx pgx.Tx, i *importlog.Import) (map[string][]shortfall, error) {
	byKind := map[string][]shortfall{}
	// A file that is held or waiting needs a decision, even if other data has come meanwhile.
	for _, f := range i.Files {
		if kind := kindOf(i, f); kind == problems.Held || kind == problems.Waiting {
			byKind[kind] = append(byKind[kind], shortfall{file: f})
		}
	}
	var name string
	var records int
	rows, _ := tx.Query(ctx, `
		select name, (select count(*) from dimp.lacking_record where lack_id = l.id and settled_by is null)
		from dimp.lack l where kind = 'import' and import_id = $1 and settled_by is null order by id`, i.ID)
	_, err := pgx.ForEachRow(rows, []any{&name, &records}, func() error {
		f := i.File(name)
		if kind := kindOf(i, f); kind != problems.Held && kind != problems.Waiting {
			byKind[kind] = append(byKind[kind], shortfall{f, records})
		}
		return nil
	})
	return byKind, err
}

// kindOf returns the kind of problem that a file is, if it is one. A nil file stands for the whole bundle.
func kindOf(i *importlog.Import, f *importlog.File) string {
	switch {
	case f != nil && f.Waiting:
		return problems.Waiting
	case f != nil && f.Status != importlog.Failed && f.Status != importlog.Blocked:
		return string(f.Status)
	case !i.Concluded:
		return problems.CutOff
	}
	return problems.Failed
}

func reportGap(ctx context.Context, tx pgx.Tx, i *importlog.Import) error {
	var batches, types []string
	err := tx.QueryRow(ctx, `
		select array_agg(distinct batch order by batch)::text[], array_agg(distinct type)
		from dimp.lack where kind = 'batch_gap' and import_id = $1 and settled_by is null`, i.ID).Scan(&batches, &types)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		return problems.Close(ctx, tx, problems.BatchGap, Subject(i.ID))
	}
	return problems.Open(ctx, tx, describeGap(i, batches, types))
}

func reportRestore(ctx context.Context, tx pgx.Tx) error {
	var bundles, types []string
	err := tx.QueryRow(ctx, `
		with lost as (select * from dimp.lack where kind = 'restored' and settled_by is null)
		select array(select bundle from lost group by bundle, sha256 order by min(id)), array(select distinct type from lost order by 1)`,
	).Scan(&bundles, &types)
	if err != nil {
		return err
	}
	if len(bundles) == 0 {
		return problems.Close(ctx, tx, problems.Restored, "")
	}
	return problems.Open(ctx, tx, problems.Problem{
		Kind:    problems.Restored,
		Message: fmt.Sprintf("a restore has left the store behind, so the tills lack the %s data of %s", series(types), series(bundles)),
		Advice: "the job import replays those that the store or the hub still has; import any others again, the oldest first, " +
			"or have head office send a Kill And Fill of that data",
		Page:    "/uploads",
		Extent:  int64(len(bundles)),
		Reminds: true,
	})
}
