package rib

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/transfer"
)

// folder is where files are written for another program, each exactly once and in order.
//
// A file is first staged under a hidden name, and noted in rib.staged_file by the transaction that counts
// it as sent. After the commit it is revealed. If dimp stops in between, the folder's next use reveals it.
type folder struct {
	link     *Link
	location string
	// conn and connErr are both nil until the folder is first needed.
	conn    transfer.Folder
	connErr error
}

// withFolder runs work while no other process uses the folder.
func (l *Link) withFolder(ctx context.Context, location string, work func(context.Context, *folder) error) error {
	return l.Alone(ctx, "rib folder "+location, func(ctx context.Context) error {
		f := &folder{link: l, location: location}
		defer f.close()
		if err := f.reveal(ctx); err != nil {
			return err
		}
		return work(ctx, f)
	})
}

// connect tries only once, so that a server which is down does not cost a timeout for each file.
func (f *folder) connect(ctx context.Context) error {
	if f.conn == nil && f.connErr == nil {
		f.conn, f.connErr = f.link.OpenOwn(ctx, f.location)
	}
	return f.connErr
}

func (f *folder) close() {
	if f.conn != nil {
		_ = f.conn.Close() // all that was written is committed, or will be written again
	}
}

// stage writes a file that reveal will show, if tx commits.
func (f *folder) stage(ctx context.Context, tx pgx.Tx, name string, content []byte) error {
	if err := f.connect(ctx); err != nil {
		return err
	}
	err := transfer.Stage(f.conn, name, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "insert into rib.staged_file (folder, name) values ($1, $2)", transfer.Redact(f.location), name)
	return err
}

// reveal gives the staged files their own names, in the order in which they were staged.
func (f *folder) reveal(ctx context.Context) error {
	return pgx.BeginFunc(ctx, f.link.Pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			with staged as (delete from rib.staged_file where folder = $1 returning *)
			select name from staged order by id`,
			transfer.Redact(f.location))
		names, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil || len(names) == 0 {
			return err
		}
		if err := f.connect(ctx); err != nil {
			return err
		}
		for _, name := range names {
			if err := transfer.Reveal(f.conn, name); err != nil {
				return err
			}
		}
		return nil
	})
}
