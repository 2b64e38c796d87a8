package rib

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
)

// transaction is a database transaction with the alarms that it has given cause for. They
// are raised after it commits, so that nobody is told of something that was rolled back.
type transaction struct {
	pgx.Tx
	alarms []alarm.Alarm
}

func (tx *transaction) raiseOnCommit(a alarm.Alarm) { tx.alarms = append(tx.alarms, a) }

func (l *Link) inTransaction(ctx context.Context, work func(*transaction) error) error {
	var tx transaction
	err := pgx.BeginFunc(ctx, l.Pool, func(begun pgx.Tx) error {
		tx.Tx = begun
		return work(&tx)
	})
	if err != nil {
		return err
	}
	for _, a := range tx.alarms {
		l.Bell.Raise(ctx, a)
	}
	return nil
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
