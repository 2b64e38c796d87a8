package dao

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Beginner is a connection, or a transaction inside which all is to happen.
type Beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}
