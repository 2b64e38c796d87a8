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
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/waiting"
)

// app is what the commands share.
type app struct {
	*settings.Settings
	out, err io.Writer
}

func main() { os.Exit(run()) }

func run() int {
	tuneRuntime()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends dimp at once

	a := &app{Settings: settings.New(all.Links()...), out: os.Stdout, err: os.Stderr}
	return a.execute(ctx, os.Args[1:])
}

func tuneRuntime() {
	// Collecting a little sooner than Go would keeps an import to about 128 MB.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(75)
	}
	// A goroutine inside libxml2 keeps its place in Go's scheduler, so on two
	// cores the stages of an import would wait for each other.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < 4 {
		runtime.GOMAXPROCS(4)
	}
}

// execute runs a command line, and returns the exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	// Until the settings are loaded, any error is one of usage.
	loaded := false
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		err := a.Load()
		loaded = err == nil
		return err
	}
	command, err := root.ExecuteContextC(waiting.WithListener(ctx, func(message string) { fmt.Fprintln(a.err, cli.Plain(message)) }))
	if err == nil {
		return cli.ExitDone
	}
	if code, isExit := errors.AsType[cli.Exit](err); isExit {
		return int(code)
	}
	a.printFailure(err)
	if _, isUsage := errors.AsType[cli.UsageError](err); isUsage || !loaded {
		fmt.Fprintf(a.err, "See '%s --help'.\n", command.CommandPath())
		return cli.ExitUsage
	}
	return cli.ExitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dimp",
		Short: "Import a store's nightly data into PostgreSQL",
		Long: `dimp imports the bundle of XML that head office sends a store: items, prices,
tax, staff. Tills keep reading while it runs.

Each global flag is also a variable and a line of dimp.yaml: --batch-size is
DIMP_BATCH_SIZE and batch_size. A command's help lists those that bear on it,
and dimp config lists them all.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but records were rejected,
4 held for approval.`,
		Example:       "  dimp sample --items 1000 sample.zip\n  dimp import sample.zip",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.PersistentFlags().AddFlagSet(a.Flags())
	a.addCommands(root)
	a.setUpHelp(root)
	root.SetFlagErrorFunc(suggestFlag)
	completeFlag(root, "role", "store", "central")
	completeFlag(root, "on-error", "batch", "record")
	return root
}

// addCommands adds the commands under headings, in the order in which help lists them.
func (a *app) addCommands(root *cobra.Command) {
	add := func(heading string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
		for _, command := range commands {
			command.GroupID = heading
		}
		root.AddCommand(commands...)
	}
	add("Import bundles, and see how they went",
		a.statusCommand(), a.problemsCommand(), a.importCommand(), a.planCommand(), a.validateCommand())
	add("Deal with an import that is held or wrong",
		a.approveCommand(), a.discardCommand(), a.undoCommand(), a.reprocessCommand())
	add("Look at the store's data",
		slices.Concat(a.priceCommands(), a.checkCommands())...)
	add("Prove what the store holds, and what changed", a.verifyCommand(), a.diffCommand())
	add("Run and look after the server",
		a.serveCommand(), a.jobsCommand(), a.alarmCommand(), a.doctorCommand(), a.configCommand(), a.tokenCommand(), a.clusterCommand())
	add("Keep the data safe", a.keepingCommands()...)
	add("Prepare bundles and data",
		a.sampleCommand(), a.packCommand(), a.exportCommand(), a.taxOverlayCommand(), a.barcodeRulesCommand(), a.xsdCommand())

	exchanges := []*cobra.Command{a.fleetCommand()}
	for _, link := range a.Links {
		exchanges = append(exchanges, link.Commands(a.terminal())...)
	}
	add("Exchange data with head office and other systems", exchanges...)

	root.AddCommand(a.versionCommand(), a.manCommand())
}

// suggestFlag adds the flag that was likeliest meant to the error of an unknown one.
func suggestFlag(command *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	if !isUnknown || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	return fmt.Errorf("%w; did you mean --%s?", err, settings.Suggest(command.Flags(), unknown.GetSpecifiedName()))
}

// completeFlag has a shell offer some words as a flag's value.
func completeFlag(command *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

var completeBundles = cobra.FixedCompletions([]string{"zip", "jar", "xml", "csv", "xlsx"}, cobra.ShellCompDirectiveFilterFileExt)
