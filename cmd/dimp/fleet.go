package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/sheet"
)

func (a *app) fleetCommand() *cobra.Command {
	return cli.Group("fleet", "At head office: publish bundles to every store, and see how they went",
		a.hubCommand(), a.enrolCommand(), a.retireCommand(), a.publishCommand(), a.fleetStatusCommand(), a.repairCommand(),
		a.orderCommand(fleet.Recall, "Withdraw a bundle from the stores that have not applied it"),
		a.orderCommand(fleet.Approve, "Apply a bundle where it is held, or will be"),
		a.orderCommand(fleet.Discard, "Drop a bundle where it is held, or not yet imported"),
		a.orderCommand(fleet.Undo, "Take a bundle back where it is applied, and withdraw it elsewhere"))
}

func (a *app) hubCommand() *cobra.Command {
	var listen string
	var requireCredentials bool
	command := &cobra.Command{
		Use:   "hub",
		Short: "Run the server that stores connect to",
		Long: `Run the server that stores connect to.

Away from loopback it needs --tls-cert and --tls-key, and asks for credentials.`,
		Args: cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.runHub(command.Context(), listen, requireCredentials)
		},
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:8418", "`address` to listen on")
	command.Flags().BoolVar(&requireCredentials, "require-credentials", false, "ask for credentials on loopback too")
	return command
}

func (a *app) runHub(ctx context.Context, listen string, requireCredentials bool) error {
	defer a.handOverFleet()
	log := a.logger()
	options := bus.Options{Listen: listen, TLSCert: a.Serve.TLSCert, TLSKey: a.Serve.TLSKey, Log: log}
	hub, err := a.Fleet.StartHub(ctx, options, requireCredentials)
	if err != nil {
		return err
	}
	defer hub.Stop()
	a.handOverFleet() // now too, so that the owner can enrol and publish while it runs
	log.Info("listening", "address", hub.Addr().String())
	<-ctx.Done()
	return nil
}

// handOverFleet gives the fleet's folder to the owner of the data directory, if this is root.
func (a *app) handOverFleet() {
	if err := cluster.HandOver(a.DataDir, "fleet"); err != nil {
		a.warn(err.Error())
	}
}

// officeFunc is the work of a command that is connected to the hub as head office.
type officeFunc func(ctx context.Context, office *fleet.Office, args []string) error

// withOffice returns a command's RunE, which connects to the hub for work.
func (a *app) withOffice(work officeFunc) func(*cobra.Command, []string) error {
	return a.withDialer(fleet.Config.Dial, work)
}

// dialer is a way to connect to the hub as head office.
type dialer func(fleet.Config, context.Context, *slog.Logger) (*fleet.Office, error)

func (a *app) withDialer(dial dialer, work officeFunc) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		defer a.handOverFleet()
		warnings := slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
		office, err := dial(a.Fleet, command.Context(), warnings)
		if err != nil {
			return err
		}
		defer office.Close()
		return work(command.Context(), office, args)
	}
}

func (a *app) enrolCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "enrol STORE [FILE]",
		Short: "Write a store's credentials, to STORE.creds unless FILE is given",
		Args:  cli.Takes(1, 2),
		RunE:  a.withOffice(a.enrolStore),
	}
}

func (a *app) enrolStore(ctx context.Context, office *fleet.Office, args []string) error {
	store, err := fleet.StoreID(args[0])
	if err != nil {
		return cli.UsageError{Err: err}
	}
	path := optionalArg(args, 1, store+".creds")
	// The file is begun first, so that no store is enrolled if its credentials have nowhere to go.
	err = files.Write(path, func(to io.Writer) error {
		credentials, err := office.Enrol(ctx, store)
		if err != nil {
			return err
		}
		_, err = to.Write(credentials)
		return err
	})
	if err != nil {
		return err
	}
	return a.print(written{[]string{path}}, func() {
		fmt.Fprintf(a.out, "Wrote %s. In store %s, set store_id, fleet_url and fleet_credentials.\n", cli.Plain(path), store)
	})
}

func (a *app) retireCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retire STORE",
		Short: "Forget a store, and revoke its credentials",
		Args:  cli.Takes(1, 1),
		RunE:  a.withOffice(a.retireStore),
	}
}

func (a *app) retireStore(ctx context.Context, office *fleet.Office, args []string) error {
	store, err := fleet.StoreID(args[0])
	if err != nil {
		return cli.UsageError{Err: err}
	}
	retirement, err := office.Retire(ctx, store)
	if err != nil {
		return err
	}
	return a.print(retirement, func() {
		fmt.Fprintf(a.out, "Store %s is retired.\n", store)
		switch {
		case retirement.ShutOut:
			fmt.Fprintln(a.out, "The hub now refuses its credentials.")
		case len(retirement.Revoked) > 0:
			fmt.Fprintf(a.out, "Restart the hub for it to refuse the credentials. In an existing cluster, revoke the users %s.\n",
				strings.Join(retirement.Revoked, ", "))
		default:
			a.warn("this data directory has not issued its credentials, so they are not revoked; run this with the hub's --data-dir too")
		}
	})
}

// storesFlag declares a flag that lists stores. It refuses an empty list, such as
// an unset shell variable gives, because that would stand for all stores.
func storesFlag(command *cobra.Command, name string, stores *[]string, usage string) {
	command.Flags().StringSliceVar(stores, name, nil, usage)
	checkArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if command.Flags().Changed(name) && len(*stores) == 0 {
			return fmt.Errorf("--%s names no store", name)
		}
		return checkArgs(command, args)
	}
}

func (a *app) publishCommand() *cobra.Command {
	var release fleet.Release
	var at string
	command := &cobra.Command{
		Use:               "publish BUNDLE|SHEET|FOLDER",
		Short:             "Validate a bundle, a sheet, or a folder with a bundle for each store, and send it to its stores",
		Args:              cli.Takes(1, 1),
		ValidArgsFunction: completeBundles,
		RunE: a.withOffice(func(ctx context.Context, office *fleet.Office, args []string) (err error) {
			if at != "" {
				release.At, err = parseAtFlag(at, a.zone())
				if err != nil {
					return err
				}
			}
			if sheet.IsSheet(args[0]) {
				return a.publishSheet(ctx, office, args[0], release)
			}
			if night := fleet.NightIn(args[0]); night != nil {
				return a.publishNight(ctx, office, night, release)
			}
			return a.publishBundle(ctx, office, args[0], release)
		}),
	}
	storesFlag(command, "stores", &release.Stores,
		"the `stores` that get it, with commas between, or CORP for all (default: the bundle's own)")
	storesFlag(command, "canary", &release.Canaries, "`stores` that must report it processed before the rest get it")
	command.Flags().StringVar(&at, "at", "", "release it at a `time`, such as \"2026-06-30 18:00\"")
	command.Flags().BoolVar(&release.Now, "now", false, "have stores import it on arrival, and not on their schedule")
	a.sheetFlags(command)
	return command
}

// validateForStores prints what is wrong with a bundle, if anything is.
func (a *app) validateForStores(ctx context.Context, path string) (*dimp.Result, error) {
	options, done := a.withProgress(a.Import)
	// It is validated as a store will read it, whatever head office's own settings.
	options.StoreID = ""
	options.Central = false
	if !sheet.IsSheet(path) { // a sheet by itself is written anew for the stores
		options.Sheets = dimp.SheetOptions{}
	}
	result, _ := dimp.Validate(ctx, path, options) // the result holds the error
	done()
	if result.Status != dimp.Processed {
		_ = a.print(result, func() { // the exit code says it too
			a.printValidation(result)
			fmt.Fprintln(a.out, "\nNothing was published.")
		})
		return nil, cli.Exit(cli.ExitFailed)
	}
	return result, nil
}

func (a *app) publishNight(ctx context.Context, office *fleet.Office, paths []string, release fleet.Release) error {
	var bundles []fleet.Validated
	for _, path := range paths {
		result, err := a.validateForStores(ctx, path)
		if err != nil {
			return err
		}
		bundles = append(bundles, fleet.Validated{Path: path, Result: result})
	}
	receipts, err := office.PublishNight(ctx, bundles, release)
	if err != nil {
		return err
	}
	return a.print(map[string][]*fleet.Receipt{"bundles": receipts}, func() {
		for _, receipt := range receipts {
			for _, warning := range receipt.Warnings {
				a.warn(warning)
			}
		}
		stores := fleet.DescribeStores(fleet.SentTo(receipts))
		fmt.Fprintf(a.out, "Published a bundle each for %s%s.\n", stores, a.releaseText(receipts[0].Bundle))
		fmt.Fprintln(a.out, "To follow them: dimp fleet status")
	})
}

func (a *app) publishSheet(ctx context.Context, office *fleet.Office, path string, release fleet.Release) error {
	result, err := a.validateForStores(ctx, path)
	if err != nil {
		return err
	}
	// The stores get only what was read, so this is the one place to hear of a column that was skipped.
	for _, warning := range result.Files[0].Warnings {
		a.warn(describe(result.Files[0].Name, warning))
	}
	folder, err := os.MkdirTemp("", "dimp-publish-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	bundle, err := a.packSheet(path, folder)
	if err != nil {
		return err
	}
	return a.publishBundle(ctx, office, bundle, release)
}

func (a *app) publishBundle(ctx context.Context, office *fleet.Office, path string, release fleet.Release) error {
	result, err := a.validateForStores(ctx, path)
	if err != nil {
		return err
	}
	receipt, err := office.Publish(ctx, path, result, release)
	if err != nil {
		return err
	}
	return a.printReceipt("Published", receipt)
}

// orderCommand is a command that sends stores one kind of order about a bundle.
func (a *app) orderCommand(kind, short string) *cobra.Command {
	var stores []string
	var force bool
	var reason string
	command := &cobra.Command{
		Use:   kind + " BUNDLE",
		Short: short,
		Args:  cli.Takes(1, 1),
		RunE: a.withOffice(func(ctx context.Context, office *fleet.Office, args []string) error {
			receipt, err := office.SendOrder(audit.Because(ctx, reason), kind, args[0], stores, force)
			if err != nil {
				return err
			}
			return a.printReceipt("Sent the order to "+kind, receipt)
		}),
	}
	storesFlag(command, "stores", &stores, "only in these `stores`, with commas between")
	command.Flags().StringVar(&reason, "reason", "", "why, as a `text` for the record at head office and in each store")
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
		fmt.Fprintf(a.out, "%s %s (%s) for %s%s.\n", what, cli.Plain(r.Name), r.ID, fleet.DescribeStores(r.SentTo), a.releaseText(r.Bundle))
		fmt.Fprintf(a.out, "To follow it: dimp fleet status %s\n", r.ID)
	})
}

// releaseText says when stores take a bundle, as clauses to follow the stores.
func (a *app) releaseText(b fleet.Bundle) (text string) {
	if !b.At.IsZero() {
		text += ", from " + a.clock(b.At)
	}
	if len(b.Canaries) > 0 {
		text += ", " + fleet.DescribeStores(b.Canaries) + " first"
	}
	if b.Now {
		text += ", urgent"
	}
	return text
}
