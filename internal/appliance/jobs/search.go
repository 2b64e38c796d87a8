package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Search returns the jobs that have a text in their name or description, in any
// letter case. It leaves out those that are Hidden, unless withHidden is set.
func Search(ctx context.Context, pool *pgxpool.Pool, text string, withHidden bool) ([]State, error) {
	states, err := List(ctx, pool)
	if err != nil {
		return nil, err
	}
	text = strings.ToLower(strings.TrimSpace(text))
	return slices.DeleteFunc(states, func(job State) bool {
		if job.Hidden() && !withHidden {
			return true
		}
		return !strings.Contains(strings.ToLower(job.Name+" "+job.Description), text)
	}), nil
}
