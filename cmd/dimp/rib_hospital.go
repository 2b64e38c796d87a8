package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links/rib"
)

func (a *app) hospitalCommand() *cobra.Command {
	var onlyPayload bool
	show := func(ctx context.Context, s *serve.Server, id int64) error {
		p, err := s.RIB.Patient(ctx, id)
		if err != nil {
			return err
		}
		return a.print(p, func() {
			if !onlyPayload {
				a.printPatients(*p)
				fmt.Fprintln(a.out)
			}
			fmt.Fprintln(a.out, strings.Map(func(r rune) rune {
				if r >= ' ' && r < 0x7f || r > 0x9f || r == '\n' || r == '\t' {
					return r
				}
				return -1 // it could steer a terminal
			}, p.Payload))
		})
	}
	showCommand := a.idCommand("show", "Show a message, with its payload", show)
	showCommand.Flags().BoolVar(&onlyPayload, "payload", false, "print only the payload, for edit")
	return group("hospital", "Messages that could not be published or consumed",
		a.serverCommand("list", "List them", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
			all, err := s.RIB.Hospital(ctx, math.MaxInt32, 0)
			if err != nil {
				return err
			}
			return a.print(all, func() {
				fmt.Fprintln(a.out, "Messages in hospital:", number(len(all)))
				a.printPatients(all...)
			})
		}), showCommand,
		a.idCommand("retry", "Try a message again, and then those behind it", func(ctx context.Context, s *serve.Server, id int64) error {
			c, err := s.RIB.Retry(ctx, id)
			if err != nil {
				return err
			} else if c.Outcome == rib.Waiting {
				return a.print(consumption{[]rib.Consumed{c}, []string{}}, func() { fmt.Fprintf(a.out, "Message %d is due to be published.\n", id) })
			}
			return a.printConsumed(consumption{[]rib.Consumed{c}, []string{}})
		}),
		a.serverCommand("edit ID FILE", "Replace a message's payload with a file's", 2, 2, func(ctx context.Context, s *serve.Server, args []string) error {
			id, err := parseID(args[0])
			if err != nil {
				return err
			}
			return withFile(args[1], func(file io.Reader) error {
				text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), bus.LargestMessage))
				if err != nil {
					return err
				} else if err := s.RIB.Edit(ctx, id, string(text)); err != nil {
					return fmt.Errorf("%s: %w", args[1], err)
				}
				return a.print(map[string]int64{"edited": id}, func() { fmt.Fprintf(a.out, "Message %d is edited; to try it now: dimp rib hospital retry %[1]d\n", id) })
			})
		}),
		a.idCommand("drop", "Give a message up, and release those behind it", func(ctx context.Context, s *serve.Server, id int64) error {
			if err := s.RIB.Drop(ctx, id); err != nil {
				return err
			}
			return a.print(map[string]int64{"dropped": id}, func() { fmt.Fprintf(a.out, "Message %d is dropped.\n", id) })
		}))
}

func (a *app) printPatients(all ...rib.Patient) {
	t := newTable(">ID", "REASON", "TYPE", "OBJECT", "STATUS", ">ATTEMPTS", "ERROR")
	for _, p := range all {
		t.add(strconv.FormatInt(p.ID, 10), p.Reason, p.Type, p.ObjectID, p.Status, number(p.Attempts), p.Error)
	}
	t.print(a.out)
}
