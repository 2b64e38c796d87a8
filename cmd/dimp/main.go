// Command dimp imports a store's nightly data into PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/settings"
)

// The exit codes are a promise to scripts.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitRejected = 3
	exitHeld     = 4
)

// exit ends a command that has already said all it has to say.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// usageError is a mistake in the command line or the settings.
type usageError struct{ error }

// app is what the commands share.
type app struct {
	*settings.Settings
	out, err io.Writer
}

func main() { os.Exit(run()) }

func run() int {
	// The live heap is a few batches, so at Go's usual pace the collector would
	// run all the time.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150)
	}
	// A goroutine inside libxml2 keeps its place in Go's scheduler, so on two
	// cores the stages of an import would wait for each other.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < 4 {
		runtime.GOMAXPROCS(4)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends dimp at once

	a := &app{Settings: settings.New(), out: os.Stdout, err: os.Stderr}
	started := false
	root := a.rootCommand()
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		err := a.Load()
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if code, said := errors.AsType[exit](err); said || err == nil {
		return int(code)
	}
	a.printFailure(err)
	if _, wrong := errors.AsType[usageError](err); wrong || !started {
		fmt.Fprintf(a.err, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dimp",
		Short: "Import a store's nightly data into PostgreSQL",
		Long: `dimp imports the bundle of XML that head office sends a store: items, prices,
tax, staff. Tills keep reading while it runs.

Each global flag is also a variable and a line of dimp.yaml: --batch-size is
DIMP_BATCH_SIZE and batch_size.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but records were rejected,
4 held for approval.`,
		Example:       "  dimp sample --items 1000 sample.zip\n  dimp import sample.zip",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().AddFlagSet(a.Flags())
	root.AddCommand(
		a.importCommand(), a.validateCommand(), a.statusCommand(), a.priceCommand(), a.sqlCommand(),
		a.planCommand(), a.approveCommand(), a.discardCommand(), a.undoCommand(), a.whyCommand(), a.checkCommand(),
		a.taxOverlayCommand(), a.exportCommand(), a.packCommand(), a.xsdCommand(), a.sampleCommand(), a.versionCommand(),
		a.configCommand(), a.serveCommand(), a.jobsCommand(), a.reprocessCommand(), a.tokenCommand(),
		a.rtlogCommand(), a.fbdiCommand(), a.flowsCommand(), a.bdiCommand(), a.rfidCommand(), a.ribCommand(), a.fleetCommand(),
		a.clusterCommand(), a.backupCommand(), a.restoreCommand(), a.doctorCommand(), a.manCommand(),
	)
	help := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		a.Show(topicsOf(command)...)
		help(command, args)
	})
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%w; did you mean --%s?", err, settings.Suggest(command.Flags(), unknown.GetSpecifiedName()))
		}
		return err
	})
	complete := func(flag string, words ...string) {
		cobra.CheckErr(root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	}
	complete("role", "store", "central")
	complete("on-error", "batch", "record")
	return root
}

// topicsOf returns the topics of settings that a command's help lists.
func topicsOf(command *cobra.Command) []string {
	for command.HasParent() && command.Parent().HasParent() {
		command = command.Parent()
	}
	return map[string][]string{
		"import": {"guards", "limits"}, "plan": {"guards", "limits"}, "validate": {"limits"},
		"serve": {"serve", "database", "guards", "limits"}, "jobs": {"serve"},
		"rtlog": {"rtlog"}, "fbdi": {"fbdi"}, "flows": {"bdi"}, "bdi": {"bdi"}, "rfid": {"rfid"}, "rib": {"rib"}, "fleet": {"fleet"},
		"backup": {"database"}, "restore": {"database"}, "cluster": {"database"},
	}[command.Name()]
}

// takes checks the count of a command's arguments, and names what is missing.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; the form is: %s", command.UseLine())
		}
		return nil
	}
}

var completeBundles = cobra.FixedCompletions([]string{"zip", "jar", "xml"}, cobra.ShellCompDirectiveFilterFileExt)
