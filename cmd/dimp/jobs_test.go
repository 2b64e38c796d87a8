package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestATroubledRunIsNoSuccess(t *testing.T) {
	t.Parallel()
	job := jobs.Job{Name: "night", Run: func(ctx context.Context) (string, error) {
		jobs.NoteTrouble(ctx, "a.zip is held")
		return "1 bundle", nil
	}}
	runner := &jobs.Runner{Pool: storetest.New(t).Pool(), Zone: time.UTC, Log: slog.New(slog.DiscardHandler), Jobs: []jobs.Job{job}}
	if err := runner.Declare(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	a := &app{Settings: settings.New(), out: &out}
	if err := a.runJob(t.Context(), runner, []string{"night"}); !errors.Is(err, cli.Exit(cli.ExitRejected)) {
		t.Errorf("it ends with %v", err)
	}
	linktest.Has(t, out.String(), "night troubled: 1 bundle; a.zip is held")
}
