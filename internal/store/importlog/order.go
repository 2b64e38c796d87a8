package importlog

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/store/pgtx"
)

// Two files conflict if the order in which they are applied matters. That is so
// if they have one type. It is also so for an Item file and a Pricing Kill And
// Fill, which withdraws the opening prices that it finds.

// conflicts is the condition that a file, f, conflicts with one whose type is $2
// and whose fill type is $3.
const conflicts = `(f.type = $2
	or f.type = 'Item' and $2 = 'Pricing' and $3 = 'KillAndFill'
	or f.type = 'Pricing' and f.fill_type = 'KillAndFill' and $2 = 'Item')`

// Rival is a file of another import that conflicts with a given file. It is standing
// if its work is in the tables.
type Rival struct {
	FileID, ImportID int32
	Bundle, Type     string
	Commit           int64
}

// findRival returns the first rival that a query selects, or nil. from is the table or view
// of files to look in, and ending is the rest of the query after "where ... and".
// In it f is the rival, i the rival's import and $1 importID. more are $4 and on.
func findRival(ctx context.Context, tx pgtx.Querier, from, ending string, importID int32, of *File, more ...any) (*Rival, error) {
	query := `
		select f.id, i.id, i.bundle, f.type, coalesce(f.commit_number, 0)
		from ` + from + ` f join dimp.import i on i.id = f.import_id
		where ` + conflicts + ` and ` + ending
	args := append([]any{importID, of.Type, of.FillType}, more...)
	rows, _ := tx.Query(ctx, query, args...)
	rival, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Rival])
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return rival, err
}

// OvertakenBy returns a standing rival of a file that has not been applied yet:
// one that arrived later, or was applied after the import's own files of that type.
func OvertakenBy(ctx context.Context, tx pgtx.Querier, importID int32, f *File) (*Rival, error) {
	const ending = `
		i.id <> $1 and (i.id > $1 or f.commit_number > (
			select min(commit_number) from dimp.standing_file own where own.import_id = $1 and own.type = f.type))
		order by f.commit_number desc, f.id desc limit 1`
	return findRival(ctx, tx, "dimp.standing_file", ending, importID, f)
}

// BuiltOnBy returns the latest standing rival that was applied after a file, and
// that would be wrong without it. Rivals in the file's own import count too.
func BuiltOnBy(ctx context.Context, tx pgtx.Querier, importID int32, f *File) (*Rival, error) {
	// An Item file does the same whether or not a Pricing fill came before it.
	const ending = `
		(i.id, f.id) <> ($1, $5) and f.commit_number > $4 and not (f.type = 'Item' and $2 = 'Pricing')
		order by f.commit_number desc, f.id desc limit 1`
	return findRival(ctx, tx, "dimp.standing_file", ending, importID, f, f.Commit, f.ID)
}

// InLineBehind returns the first rival, in an earlier import for the same store,
// that is held or waiting.
func InLineBehind(ctx context.Context, tx pgtx.Querier, importID int32, f *File) (*Rival, error) {
	const ending = `
		i.id < $1 and (f.status = 'held' or f.waiting) and ` + sharesStore + `
		order by i.id, f.id limit 1`
	return findRival(ctx, tx, "dimp.import_file", ending, importID, f)
}
