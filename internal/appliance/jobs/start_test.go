package jobs

import (
	"context"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestStartingARunningJobAsksForNoSecondRun(t *testing.T) {
	t.Parallel()
	s, ctx := storetest.New(t), t.Context()
	started := make(chan bool, 1)
	server := newRunner(t, s, nil, Job{Name: "slow", Run: func(ctx context.Context) (string, error) {
		started <- true
		<-ctx.Done()
		return "", ctx.Err()
	}})
	serving(t, server)
	if err := Start(ctx, server.Pool, "slow"); err != nil {
		t.Fatal(err)
	}
	<-started
	if err := Start(ctx, server.Pool, "slow"); err != nil {
		t.Fatal(err)
	}
	s.Expect("select requested from dimp.job", "f")

	// New work, such as a bundle from the fleet, must not be missed.
	if err := Request(ctx, server.Pool, "slow"); err != nil {
		t.Fatal(err)
	}
	s.Expect("select requested from dimp.job", "t")
}
