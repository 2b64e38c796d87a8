package importlog

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// SaveUndonePart adds an entry to an import for a part of a file that is undone while the
// rest stands. The part has the file's commit and times.
func SaveUndonePart(ctx context.Context, tx pgx.Tx, i *Import, whole *File, name string) (*File, error) {
	part := &File{Name: name, Type: whole.Type, FillType: whole.FillType, Status: Undone, Commit: whole.Commit, Messages: NoMessages()}
	if err := SaveFile(ctx, tx, i.ID, part, nil); err != nil {
		return nil, err
	}
	i.Files = append(i.Files, part)
	_, err := tx.Exec(ctx, `
		update dimp.import_file
		set (started_at, finished_at, created_at) = (select started_at, finished_at, created_at from dimp.import_file where id = $2)
		where id = $1`, part.ID, whole.ID)
	return part, err
}
