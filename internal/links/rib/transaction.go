package rib

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
)

// transaction is a database transaction that keeps the hospital's problems up to date.
type transaction struct {
	pgx.Tx
	// hospitalChanged has the problems worked out anew before the commit.
	hospitalChanged bool
}

func (l *Link) inTransaction(ctx context.Context, work func(*transaction) error) error {
	return pgx.BeginFunc(ctx, l.Pool, func(begun pgx.Tx) error {
		tx := &transaction{Tx: begun}
		if err := work(tx); err != nil || !tx.hospitalChanged {
			return err
		}
		return l.checkHospital(ctx, tx)
	})
}

// withConsumerLock runs work in a transaction. Only one such runs at a
// time, so that each sees the hospital as the one before has left it.
func (l *Link) withConsumerLock(ctx context.Context, work func(*transaction) error) error {
	return l.inTransaction(ctx, func(tx *transaction) error {
		if err := links.Lock(ctx, tx, "rib consume"); err != nil {
			return err
		}
		return work(tx)
	})
}
