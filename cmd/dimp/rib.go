package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/xsd"
)

func (a *app) ribCommand() *cobra.Command {
	return group("rib", "Exchange shipment messages with a bus",
		a.serverCommand("submit FILE.json", "Queue the messages of receiving schedules", 1, 1, a.submit),
		a.serverCommand("publish", "Publish what is queued, to rib_url or rib_outbox, without dimp serve", 0, 0, a.publishQueue),
		a.serverCommand("consume FILE...", "Consume files of RibMessages", 1, 1<<20, a.consume),
		group("locations", "The table that says which locations hold stock",
			a.serverCommand("load FILE.csv", "Add and update locations", 1, 1, func(ctx context.Context, s *serve.Server, args []string) error {
				count, err := s.RIB.LoadLocations(ctx, args[0])
				if err != nil {
					return err
				}
				return a.print(map[string]int{"locations": count}, func() { fmt.Fprintf(a.out, "Locations loaded: %s.\n", number(count)) })
			})),
		a.hospitalCommand())
}

func (a *app) submit(ctx context.Context, s *serve.Server, args []string) error {
	return withFile(args[0], func(file io.Reader) error {
		var all []rib.Submitted
		schedules, err := rib.ReadSchedules(file)
		if err == nil {
			all, err = s.RIB.Submit(ctx, schedules)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return a.print(all, func() {
			for _, one := range all {
				fmt.Fprintf(a.out, "Schedule %s: %s %s\n", one.Number, one.Type, map[bool]string{false: "is queued", true: "was submitted before"}[one.Repeat])
			}
		})
	})
}

func (a *app) publishQueue(ctx context.Context, s *serve.Server, _ []string) error {
	var conn *bus.Conn
	if a.RIB.Outbox == "" && a.RIB.Bus.URL == "" {
		return usageError{errors.New("give --rib-url or --rib-outbox; to its own bus, dimp serve publishes by itself")}
	} else if a.RIB.Outbox == "" {
		connected, done, err := s.RIB.Connect()
		if err != nil {
			return err
		}
		defer done()
		conn = connected
	}
	count, err := s.RIB.Publish(ctx, conn)
	if err != nil {
		return err
	}
	left, err := s.RIB.Overview(ctx)
	if err == nil {
		err = a.print(map[string]int{"published": count, "queued": left.Queued}, func() { fmt.Fprintf(a.out, "Published: %s. Still queued: %s.\n", number(count), number(left.Queued)) })
	}
	if err == nil && left.Queued > 0 {
		return exit(exitRejected)
	}
	return err
}

// consumption is the JSON of dimp rib consume.
type consumption struct {
	Messages []rib.Consumed `json:"messages"`
	Errors   []string       `json:"errors"`
}

func (a *app) consume(ctx context.Context, s *serve.Server, paths []string) error {
	all := consumption{[]rib.Consumed{}, []string{}}
	for _, path := range paths {
		err := withFile(path, func(file io.Reader) error {
			return s.RIB.Consume(ctx, filepath.Base(path), file, func(c rib.Consumed) { all.Messages = append(all.Messages, c) })
		})
		if fault, broken := errors.AsType[*xsd.Error](err); broken {
			all.Errors = append(all.Errors, fmt.Sprintf("%s, %v", path, fault))
		} else if err != nil {
			return err
		}
	}
	return a.printConsumed(all)
}

func (a *app) printConsumed(all consumption) error {
	code := exitDone
	if slices.ContainsFunc(all.Messages, func(c rib.Consumed) bool { return c.HospitalID != 0 }) {
		code = exitRejected
	}
	if len(all.Errors) > 0 {
		code = exitFailed
	}
	if err := a.print(all, func() {
		for _, c := range all.Messages {
			text := c.Source + ": " + c.Outcome + map[bool]string{true: " before"}[c.Repeat]
			if c.DocumentID != 0 {
				text += fmt.Sprintf(", as fiscal document %d (%s)", c.DocumentID, c.Type)
			} else if c.HospitalID != 0 {
				text += fmt.Sprintf(", and in hospital as %d: %s", c.HospitalID, cmp.Or(c.Error, "an earlier message of its object is there"))
			}
			fmt.Fprintln(a.out, plain(text))
		}
		for _, fault := range all.Errors {
			fmt.Fprintln(a.out, "error:", plain(fault))
		}
	}); err != nil {
		return err
	}
	return exit(code)
}
