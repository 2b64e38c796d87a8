package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/fleet"
)

func (a *app) fleetCommand() *cobra.Command {
	return group("fleet", "At head office: publish bundles to every store, and see how they went",
		a.hubCommand(), a.enrolCommand(), a.retireCommand(), a.publishCommand(), a.fleetStatusCommand(),
		a.tellCommand(fleet.Recall, "Withdraw a bundle from the stores that have not applied it"),
		a.tellCommand(fleet.Approve, "Apply a bundle where it is held, or will be"),
		a.tellCommand(fleet.Discard, "Drop a bundle where it is held, or not yet imported"),
		a.tellCommand(fleet.Undo, "Take a bundle back where it is applied, and withdraw it elsewhere"))
}

func (a *app) hubCommand() *cobra.Command {
	var listen string
	var closed bool
	command := &cobra.Command{
		Use: "hub", Short: "Run the server that stores connect to", Args: takes(0, 0),
		Long: `Run the server that stores connect to.

Away from loopback it needs --tls-cert and --tls-key, and asks for credentials.`,
		RunE: func(command *cobra.Command, _ []string) error {
			log := a.logger()
			hub, err := a.Fleet.StartHub(command.Context(), bus.Options{Listen: listen, TLSCert: a.Serve.TLSCert, TLSKey: a.Serve.TLSKey, Log: log}, closed)
			if err != nil {
				return err
			}
			defer hub.Stop()
			log.Info("listening", "address", hub.Addr().String())
			<-command.Context().Done()
			return nil
		},
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:8418", "`address` to listen on")
	command.Flags().BoolVar(&closed, "require-credentials", false, "ask for credentials on loopback too")
	return command
}

// officeCommand is a command that works with the hub.
func (a *app) officeCommand(use, short string, least, most int, run func(context.Context, *fleet.Office, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(least, most),
		RunE: func(command *cobra.Command, args []string) error {
			office, err := a.Fleet.Dial(command.Context(), slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
			if err != nil {
				return err
			}
			defer office.Close()
			return run(command.Context(), office, args)
		},
	}
}

func (a *app) enrolCommand() *cobra.Command {
	return a.officeCommand("enrol STORE [FILE]", "Write a store's credentials, to STORE.creds unless FILE is given", 1, 2, func(ctx context.Context, o *fleet.Office, args []string) error {
		store, err := fleet.StoreID(args[0])
		if err != nil {
			return usageError{err}
		}
		path := append(args, store+".creds")[1]
		if err := files.Write(path, func(to io.Writer) error {
			credentials, err := o.Enrol(ctx, store)
			if err == nil {
				_, err = to.Write(credentials)
			}
			return err
		}); err != nil {
			return err
		}
		return a.print(written{[]string{path}}, func() {
			fmt.Fprintf(a.out, "Wrote %s. In store %s, set store_id, fleet_url and fleet_credentials.\n", plain(path), store)
		})
	})
}

func (a *app) retireCommand() *cobra.Command {
	return a.officeCommand("retire STORE", "Forget a store, and revoke its credentials", 1, 1, func(ctx context.Context, o *fleet.Office, args []string) error {
		store, err := fleet.StoreID(args[0])
		if err != nil {
			return usageError{err}
		}
		keys, err := o.Retire(ctx, store)
		if err != nil {
			return err
		}
		return a.print(map[string][]string{"revoked": keys}, func() {
			if fmt.Fprintf(a.out, "Store %s is retired.\n", store); len(keys) > 0 {
				fmt.Fprintf(a.out, "Restart the hub for it to refuse the credentials. In an existing cluster, revoke the users %s.\n", strings.Join(keys, ", "))
			}
		})
	})
}

// storesFlag refuses an empty list, such as an unset variable gives, which would stand for all.
func storesFlag(command *cobra.Command, name string, stores *[]string, usage string) {
	command.Flags().StringSliceVar(stores, name, nil, usage)
	earlier := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if command.Flags().Changed(name) && len(*stores) == 0 {
			return fmt.Errorf("--%s names no store", name)
		}
		return earlier(command, args)
	}
}

func (a *app) publishCommand() *cobra.Command {
	var release fleet.Release
	var when question
	command := a.officeCommand("publish BUNDLE", "Validate a bundle, and send it to its stores", 1, 1, func(ctx context.Context, o *fleet.Office, args []string) (err error) {
		if when.at != "" {
			if release.At, err = when.moment(a.zone()); err != nil {
				return err
			}
		}
		options, done := a.withProgress(a.Import)
		options.StoreID, options.Central = "", false // it is read as a store will read it
		result, _ := dimp.Validate(ctx, args[0], options)
		if done(); result.Status != dimp.Processed {
			return errors.Join(a.print(result, func() { a.printValidation(result); fmt.Fprintln(a.out, "\nNothing was published.") }), exit(exitFailed))
		}
		receipt, err := o.Publish(ctx, args[0], result, release)
		if err != nil {
			return err
		}
		return a.printReceipt("Published", receipt)
	})
	command.ValidArgsFunction = completeBundles
	storesFlag(command, "stores", &release.Stores, "the `stores` that get it, with commas between, or CORP for all (default: the bundle's own)")
	storesFlag(command, "canary", &release.Canaries, "`stores` that must report it processed before the rest get it")
	command.Flags().StringVar(&when.at, "at", "", "release it at a `time`, such as \"2026-06-30 18:00\"")
	command.Flags().BoolVar(&release.Now, "now", false, "have stores import it on arrival, and not on their schedule")
	return command
}

func (a *app) tellCommand(kind, short string) *cobra.Command {
	var stores []string
	var force bool
	command := a.officeCommand(kind+" BUNDLE", short, 1, 1, func(ctx context.Context, o *fleet.Office, args []string) error {
		receipt, err := o.Tell(ctx, kind, args[0], stores, force)
		if err != nil {
			return err
		}
		return a.printReceipt("Sent the order to "+kind, receipt)
	})
	storesFlag(command, "stores", &stores, "only in these `stores`, with commas between")
	if kind == fleet.Approve {
		command.Flags().BoolVar(&force, "force", false, "approve it even where newer data of its type has come since")
	}
	return command
}

func (a *app) printReceipt(what string, r *fleet.Receipt) error {
	return a.print(r, func() {
		for _, warning := range r.Warnings {
			a.warn(warning)
		}
		fmt.Fprintf(a.out, "%s %s (%s) for %s%s.\nTo follow it: dimp fleet status %s\n", what, plain(r.Name), r.ID, storesText(r.SentTo), a.terms(r.Bundle), r.ID)
	})
}

func storesText(stores []string) string {
	switch {
	case stores[0] == "CORP":
		return "all stores"
	case len(stores) == 1:
		return "store " + stores[0]
	case len(stores) <= 3:
		return "stores " + strings.Join(stores, ", ")
	}
	return number(len(stores)) + " stores"
}

func (a *app) terms(b fleet.Bundle) (text string) {
	if !b.At.IsZero() {
		text += ", from " + a.clock(b.At)
	}
	if len(b.Canaries) > 0 {
		text += ", " + storesText(b.Canaries) + " first"
	}
	if b.Now {
		text += ", urgent"
	}
	return text
}
