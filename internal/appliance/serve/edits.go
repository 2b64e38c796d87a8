package serve

import (
	"context"
	"fmt"
	"time"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/retry"
	"github.com/dimp/dimp/internal/store/edits"
)

func (s *Server) editsJob() jobs.Job {
	return jobs.Job{
		Name:        "edits",
		Description: "Look for changes to the data that no import made",
		Schedule:    s.Settings.Serve.EditsSchedule,
		Run: func(ctx context.Context) (string, error) {
			edited, err := edits.Look(ctx, s.Pool)
			if edited > 0 {
				jobs.NoteTrouble(ctx, "data was edited outside any import")
			}
			return fmt.Sprintf("edited rows: %d", edited), err
		},
	}
}

// keepEditsCurrent looks again as soon as an import may have put known edits right,
// so that their problem need not wait for the job's next run.
func (s *Server) keepEditsCurrent(ctx context.Context) {
	for retry.Wait(ctx, 5*time.Second) == nil {
		due, err := edits.MayHaveChanged(ctx, s.Pool)
		if err == nil && due {
			_, _ = edits.Look(ctx, s.Pool) // a failure that lasts also fails the job, which has its own problem
		}
	}
}
