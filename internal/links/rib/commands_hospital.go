package rib

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
)

func (c commands) hospitalCommand() *cobra.Command {
	retry := cli.Spec{Use: "retry ID", Short: "Try a message again, and then those behind it", Settings: consumeSettings}
	edit := cli.Spec{Use: "edit ID FILE", Short: "Replace a message's payload with a file's", Args: cli.Takes(2, 2)}
	return cli.Group("hospital", "Messages that could not be published or consumed",
		c.LinkCommand(cli.Spec{Use: "list", Short: "List them"}, c.listPatients),
		c.showCommand(),
		links.WithReasonFlag(c.IDCommand(retry, c.retryPatient)),
		links.WithReasonFlag(c.LinkCommand(edit, c.editPatient)),
		links.WithReasonFlag(c.IDCommand(cli.Spec{Use: "drop ID", Short: "Give a message up, and release those behind it"}, c.dropPatient)))
}

func (c commands) listPatients(ctx context.Context, _ []string) error {
	inHospital, err := c.link.Hospital(ctx, math.MaxInt32, 0)
	if err != nil {
		return err
	}
	const dropsShown = 5
	drops, err := c.link.drops(ctx, dropsShown, 0)
	if err != nil {
		return err
	}
	return c.Print(inHospital, func() {
		c.Linef("Messages in hospital: %s", cli.Number(len(inHospital)))
		c.printPatients(inHospital...)
		for _, d := range drops {
			c.Linef("Message %d:", d.ID)
			links.PrintDecisions(c.Terminal, []audit.Decision{d.Decision})
		}
	})
}

func (c commands) printPatients(list ...Patient) {
	table := cli.NewTable(">ID", "REASON", "TYPE", "OBJECT", "STATUS", ">ATTEMPTS", "ERROR")
	for _, p := range list {
		table.Add(fmt.Sprint(p.ID), p.Reason, p.Type, p.ObjectID, p.Status, cli.Number(p.Attempts), p.Error)
	}
	table.Print(c.Out)
}

func (c commands) showCommand() *cobra.Command {
	var onlyPayload bool
	command := c.IDCommand(cli.Spec{Use: "show ID", Short: "Show a message, with its payload"}, func(ctx context.Context, id int64) error {
		patient, err := c.link.Patient(ctx, id)
		if err != nil {
			return err
		}
		return c.Print(patient, func() {
			if !onlyPayload {
				c.printPatients(*patient)
				links.PrintDecisions(c.Terminal, patient.Decisions)
				fmt.Fprintln(c.Out)
			}
			fmt.Fprintln(c.Out, withoutControls(patient.Payload))
		})
	})
	command.Flags().BoolVar(&onlyPayload, "payload", false, "print only the payload, for edit")
	return command
}

// withoutControls drops the characters that could steer a terminal. It keeps lines and tabs.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		isControl := r < ' ' || r >= 0x7f && r <= 0x9f
		if isControl && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func (c commands) retryPatient(ctx context.Context, id int64) error {
	consumed, err := c.link.Retry(ctx, id)
	if err != nil {
		return err
	}
	result := consumption{Messages: []Consumed{consumed}, Errors: []string{}}
	if consumed.Outcome == Waiting {
		return c.Print(result, func() { c.Linef("Message %d is due to be published.", id) })
	}
	return c.printConsumption(result)
}

func (c commands) editPatient(ctx context.Context, args []string) error {
	id, err := cli.ParseID(args[0])
	if err != nil {
		return err
	}
	return cli.WithFile(args[1], func(file io.Reader) error {
		decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
		payload, err := io.ReadAll(io.LimitReader(decoded, bus.LargestMessage))
		if err != nil {
			return err
		}
		if err := c.link.Edit(ctx, id, string(payload)); err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		return c.Print(map[string]int64{"edited": id}, func() {
			c.Linef("Message %d is edited; to try it now: dimp rib hospital retry %[1]d", id)
		})
	})
}

func (c commands) dropPatient(ctx context.Context, id int64) error {
	if err := c.link.Drop(ctx, id); err != nil {
		return err
	}
	return c.Print(map[string]int64{"dropped": id}, func() { c.Linef("Message %d is dropped.", id) })
}
