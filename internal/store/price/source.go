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

	// fileID is that of File. Until resolve has run, a negative one stands for the undo of that file.
	fileID int32
}

// resolve fills in what the import log says of the Source's file, if the log has it.
func (s *Source) resolve(ctx context.Context, tx pgx.Tx) error {
	const query = `
		select f.id, i.id, i.bundle, f.name, coalesce(f.finished_at, f.started_at)
		from dimp.import i join dimp.import_file f on f.import_id = i.id
		where f.id = $1 or i.undoes = (select import_id from dimp.import_file where id = -$1::integer)
		order by f.id limit 1`
	err := tx.QueryRow(ctx, query, s.fileID).Scan(&s.fileID, &s.ImportID, &s.Bundle, &s.File, &s.At)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}
