package rib

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/bus"
)

const unfitKind = "rib_bus_unfit"

// faultsOf says what an operator's bus lacks.
func (l *Link) faultsOf(ctx context.Context, conn *bus.Conn) (faults []problems.Problem, _ error) {
	var major, minor int
	version := conn.Conn().ConnectedServerVersion()
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major == 2 && minor < 10 {
		faults = append(faults, problems.Problem{
			Subject: "version",
			Message: "no ShipInfo can be consumed, since the bus is NATS " + version,
			Advice:  "upgrade it to 2.10 or later",
		})
	}
	stream, err := conn.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return faults, nil
	}
	if err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	if needed := duplicateWindow(config.MaxAge); config.Duplicates < needed {
		faults = append(faults, problems.Problem{
			Subject: "duplicates",
			Message: fmt.Sprintf("a message may be published twice after a crash, since the stream %s remembers IDs only for %s",
				streamName, config.Duplicates),
			Advice: fmt.Sprintf("run: nats stream edit %s --dupe-window %.0fh", streamName, needed.Hours()),
		})
	}
	return faults, nil
}

// reportFaultsOf opens a problem for each.
func (l *Link) reportFaultsOf(ctx context.Context, conn *bus.Conn) error {
	faults, err := l.faultsOf(ctx, conn)
	if err != nil {
		return err
	}
	return problems.Replace(ctx, l.Pool, unfitKind, faults)
}

// Examine is the link's part of dimp doctor.
func (l *Link) Examine(ctx context.Context) ([]problems.Problem, error) {
	if l.Bus.URL == "" {
		return nil, nil
	}
	l.Log = slog.New(slog.DiscardHandler)
	conn, done, err := l.Connect()
	if err != nil {
		return nil, err
	}
	defer done()
	return l.faultsOf(ctx, conn)
}
