package rib

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/transfer"
)

// folder takes each file exactly once, and in order. It connects when it is first needed.
type folder struct {
	link     *Link
	location string
	open     transfer.Folder
	down     error
}

func (l *Link) withFolder(ctx context.Context, location string, work func(context.Context, *folder) error) error {
	return l.Alone(ctx, "rib folder "+location, func(ctx context.Context) error {
		f := &folder{link: l, location: location}
		defer func() {
			if f.open != nil {
				_ = f.open.Close() // all that was written is committed or will be written again
			}
		}()
		if err := f.reveal(ctx); err != nil {
			return err
		}
		return work(ctx, f)
	})
}

func (f *folder) connect(ctx context.Context) error {
	if f.open == nil && f.down == nil {
		f.open, f.down = f.link.OpenOwn(ctx, f.location)
	}
	return f.down
}

// stage writes a file that reveal will show, if tx commits.
func (f *folder) stage(ctx context.Context, tx pgx.Tx, name string, content []byte) error {
	if err := f.connect(ctx); err != nil {
		return err
	} else if err := transfer.Stage(f.open, name, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	}); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "insert into rib.staged_file (folder, name) values ($1, $2)", transfer.Redact(f.location), name)
	return err
}

func (f *folder) reveal(ctx context.Context) error {
	return pgx.BeginFunc(ctx, f.link.Pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, "with shown as (delete from rib.staged_file where folder = $1 returning *) select name from shown order by id", transfer.Redact(f.location))
		names, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for i := 0; i < len(names) && err == nil; i++ {
			if err = f.connect(ctx); err == nil {
				err = transfer.Reveal(f.open, names[i])
			}
		}
		return err
	})
}
