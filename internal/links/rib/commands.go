package rib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/xsd"
)

// commands are the link's, in one run of dimp.
type commands struct {
	*cli.Terminal
	link *Link
}

// The settings that bear on consuming messages, and on publishing them.
var (
	consumeSettings = []string{"rib-max-attempts", "rib-retry-delay", "rib-absent-consumer-direct"}
	publishSettings = []string{
		"rib-url", "rib-token", "rib-credentials", "rib-ca", "rib-replicas", "rib-retention", "rib-outbox",
		"rib-max-attempts", "rib-retry-delay",
	}
)

// Commands returns dimp rib.
func (l *Link) Commands(terminal *cli.Terminal) []*cobra.Command {
	c := commands{terminal, l}
	submit := cli.Spec{Use: "submit FILE.json", Short: "Queue the messages of receiving schedules", Args: cli.Takes(1, 1)}
	publish := cli.Spec{
		Use:      "publish",
		Short:    "Publish what is queued, to rib_url or rib_outbox, without dimp serve",
		Settings: slices.Concat(publishSettings, cli.TransferSettings),
	}
	consume := cli.Spec{
		Use:      "consume FILE...",
		Short:    "Consume files of RibMessages",
		Args:     cli.Takes(1, cli.Many),
		Settings: consumeSettings,
	}
	load := cli.Spec{Use: "load FILE.csv", Short: "Add and update locations", Args: cli.Takes(1, 1)}
	group := cli.Group("rib", "Exchange shipment messages with a bus",
		c.LinkCommand(submit, c.submit),
		c.LinkCommand(publish, c.publish),
		c.LinkCommand(consume, c.consume),
		cli.Group("locations", "The table that says which locations hold stock", c.LinkCommand(load, c.loadLocations)),
		c.hospitalCommand())
	return []*cobra.Command{cli.ListSettings(group, "rib")}
}

func (c commands) loadLocations(ctx context.Context, args []string) error {
	count, err := c.link.LoadLocations(ctx, args[0])
	if err != nil {
		return err
	}
	return c.Print(map[string]int{"locations": count}, func() { c.Linef("Locations loaded: %s.", cli.Number(count)) })
}

func (c commands) submit(ctx context.Context, args []string) error {
	return cli.WithFile(args[0], func(file io.Reader) error {
		schedules, err := ReadSchedules(file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		submitted, err := c.link.Submit(ctx, schedules)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return c.Print(submitted, func() {
			for _, one := range submitted {
				outcome := "is queued"
				if one.Repeat {
					outcome = "was submitted before"
				}
				c.Linef("Schedule %s: %s %s", one.Number, one.Type, outcome)
			}
		})
	})
}

func (c commands) publish(ctx context.Context, _ []string) error {
	published, err := c.publishQueue(ctx)
	if err != nil {
		return err
	}
	left, err := c.link.Overview(ctx)
	if err != nil {
		return err
	}
	code := cli.ExitDone
	if left.Queued > 0 {
		code = cli.ExitRejected
	}
	return c.PrintAndExit(code, map[string]int{"published": published, "queued": left.Queued}, func() {
		c.Linef("Published: %s. Still queued: %s.", cli.Number(published), cli.Number(left.Queued))
	})
}

// publishQueue publishes to the outbox if there is one, and else to an existing bus.
func (c commands) publishQueue(ctx context.Context) (published int, _ error) {
	if c.link.Outbox != "" {
		return c.link.Publish(ctx, nil)
	}
	if c.link.Bus.URL == "" {
		return 0, cli.Usagef("give --rib-url or --rib-outbox; to its own bus, dimp serve publishes by itself")
	}
	conn, done, err := c.link.Connect()
	if err != nil {
		return 0, err
	}
	defer done()
	return c.link.Publish(ctx, conn)
}

// consumption is the JSON of dimp rib consume.
type consumption struct {
	Messages []Consumed `json:"messages"`
	// Errors has one for each file that is not well formed.
	Errors []string `json:"errors"`
}

func (c commands) consume(ctx context.Context, paths []string) error {
	result := consumption{Messages: []Consumed{}, Errors: []string{}}
	collect := func(consumed Consumed) { result.Messages = append(result.Messages, consumed) }
	for _, path := range paths {
		err := cli.WithFile(path, func(file io.Reader) error { return c.link.Consume(ctx, filepath.Base(path), file, collect) })
		if mistake, isBroken := errors.AsType[*xsd.Error](err); isBroken {
			result.Errors = append(result.Errors, fmt.Sprintf("%s, %v", path, mistake))
			continue
		}
		if err != nil {
			return err
		}
	}
	return c.printConsumption(result)
}

func (c commands) printConsumption(result consumption) error {
	code := cli.ExitDone
	switch {
	case len(result.Errors) > 0:
		code = cli.ExitFailed
	case slices.ContainsFunc(result.Messages, func(consumed Consumed) bool { return consumed.HospitalID != 0 }):
		code = cli.ExitRejected
	}
	return c.PrintAndExit(code, result, func() {
		for _, consumed := range result.Messages {
			c.printConsumed(consumed)
		}
		for _, mistake := range result.Errors {
			c.Linef("error: %s", mistake)
		}
	})
}

func (c commands) printConsumed(consumed Consumed) {
	text := consumed.Source + ": " + consumed.Outcome
	if consumed.Repeat {
		text += " before"
	}
	switch {
	case consumed.DocumentID != 0:
		text += fmt.Sprintf(", as fiscal document %d (%s)", consumed.DocumentID, consumed.Type)
	case consumed.HospitalID != 0:
		cause := cmp.Or(consumed.Error, "an earlier message of its object is there")
		text += fmt.Sprintf(", and in hospital as %d: %s", consumed.HospitalID, cause)
	}
	c.Linef("%s", text)
}
