package price

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Source is the record of a bundle that did something.
type Source struct {
	ImportID int32     `json:"import_id"`
	Bundle   string    `json:"bundle"`
	File     string    `json:"file"`
	Line     int       `json:"line,omitempty"`
	At       time.Time `json:"at,omitzero"`

	// fileID is that of File, once resolve has run. Until then it is what the journal names, or 0.
	fileID int32
	// undoneID is the file that was taken back, if this is the doing of an undo.
	undoneID int32
}

// resolve fills in what the import log says of the Source's file, if the log has it.
//
// The journal puts all that an undo did down to the undo's first file. The right one
// is that which has the name of the file taken back.
func (s *Source) resolve(ctx context.Context, tx pgx.Tx) error {
	const query = `
		select f.id, i.id, i.bundle, f.name, coalesce(f.finished_at, f.started_at)
		from dimp.import i join dimp.import_file f on f.import_id = i.id
		where f.id = coalesce((
			select max(undoing.id) from dimp.import_file undone
			join dimp.import undo on undo.undoes = undone.import_id
			join dimp.import_file undoing on undoing.import_id = undo.id and undoing.name = undone.name
			where undone.id = $2 and ($1 = 0 or undo.id = (select import_id from dimp.import_file where id = $1))
		), $1)`
	err := tx.QueryRow(ctx, query, s.fileID, s.undoneID).Scan(&s.fileID, &s.ImportID, &s.Bundle, &s.File, &s.At)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}
