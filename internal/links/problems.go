package links

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/database"
)

// Reviewer is a Link that can work its problems out from its tables. That finds
// those which an earlier release has left behind.
type Reviewer interface {
	Link
	ReviewProblems(context.Context) error
}

// ReviewProblems has each of some links, which must be set up, review its problems.
func ReviewProblems(ctx context.Context, all ...Link) error {
	for _, link := range all {
		reviewer, canReview := link.(Reviewer)
		if !canReview {
			continue
		}
		if err := reviewer.ReviewProblems(ctx); err != nil {
			return fmt.Errorf("review the problems of the link %s: %w", link.About().Name, err)
		}
	}
	return nil
}

// KeepTryingReview is for a link's Serve. It tries until the review has worked, or ctx has ended.
func (e Env) KeepTryingReview(ctx context.Context, link Reviewer) {
	for {
		err := ReviewProblems(ctx, link)
		if err == nil || ctx.Err() != nil {
			return
		}
		e.Log.Warn("the list of problems may be incomplete", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	}
}

// Check finds some of a link's problems with a query. Each Row is one problem.
type Check[Row any] struct {
	Kind string
	// Topic starts the subjects of its problems. It keeps them apart from others of the same Kind.
	Topic string
	// Query has a column for each field of Row, in order.
	Query    string
	Describe func(Row) problems.Problem
}

// Run opens the problems that the query finds, and closes those that it no longer
// finds. Call it last in a transaction that may have changed the answer.
func (c Check[Row]) Run(ctx context.Context, tx pgx.Tx, args ...any) error {
	// Of two transactions that run a check at once, the later must see what the earlier has changed.
	if err := Lock(ctx, tx, "problems "+c.Kind); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, c.Query, args...)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
	if err != nil {
		return err
	}
	gone, err := unclosedProblems(ctx, tx, c.Kind, c.Topic+" ")
	if err != nil {
		return err
	}
	for _, row := range found {
		p := c.Describe(row)
		p.Kind = c.Kind
		p.Subject = c.Topic + " " + p.Subject
		known := gone[p.Subject]
		delete(gone, p.Subject)
		if known.Message == p.Message && known.Extent == p.Extent {
			continue
		}
		if err := problems.Open(ctx, tx, p); err != nil {
			return err
		}
	}
	return closeProblems(ctx, tx, gone)
}

// unclosedProblems returns, by subject, the open and the acknowledged problems of a kind whose subjects have a prefix.
func unclosedProblems(ctx context.Context, db database.Session, kind, prefix string) (map[string]problems.Problem, error) {
	rows, _ := db.Query(ctx, `
		select subject, message, extent from dimp.problem
		where kind = $1 and starts_with(subject, $2) and closed_at is null`, kind, prefix)
	bySubject := map[string]problems.Problem{}
	p := problems.Problem{Kind: kind}
	_, err := pgx.ForEachRow(rows, []any{&p.Subject, &p.Message, &p.Extent}, func() error {
		bySubject[p.Subject] = p
		return nil
	})
	return bySubject, err
}

func closeProblems(ctx context.Context, db database.Session, bySubject map[string]problems.Problem) error {
	for _, p := range bySubject {
		if err := problems.Close(ctx, db, p.Kind, p.Subject); err != nil {
			return err
		}
	}
	return nil
}
