package bdi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/links"
)

// commands are the link's, in one run of dimp.
type commands struct {
	*cli.Terminal
	link *Link
}

// Commands returns dimp bdi and dimp flows.
func (l *Link) Commands(terminal *cli.Terminal) []*cobra.Command {
	c := commands{terminal, l}
	discard := cli.Spec{Use: "discard ID", Short: "Drop what is left of a data set", Settings: []string{"bdi-dir"}}
	sets := cli.Group("bdi", "Send files as a bulk data set, and list data sets",
		c.sendCommand(),
		c.LinkCommand(cli.Spec{Use: "sets", Short: "List the latest data sets"}, c.listSets),
		links.WithReasonFlag(c.IDCommand(discard, c.discardSet)))
	return []*cobra.Command{cli.ListSettings(sets, "bdi"), cli.ListSettings(c.flowsCommand(), "bdi")}
}

// FileFlags are the flags of a command that takes files as a data set.
type FileFlags struct{ partial, again bool }

// Declare adds the flags to a command.
func (f *FileFlags) Declare(command *cobra.Command) {
	command.Flags().BoolVar(&f.partial, "partial", false, "the set is PARTIAL, not FULL")
	command.Flags().BoolVar(&f.again, "force", false, "make a new set of files that have been one before")
}

// Files returns some paths as the set that the flags ask for.
func (f *FileFlags) Files(paths []string) Files {
	set := Files{Paths: paths, Again: f.again}
	if f.partial {
		set.Type = Partial
	}
	return set
}

func (c commands) sendCommand() *cobra.Command {
	var to, module string
	var fileFlags FileFlags
	spec := cli.Spec{
		Use:      "send FILE... --to URL",
		Short:    "Send files to a receiver as one data set",
		Args:     cli.Takes(1, cli.Many),
		Settings: []string{"token", "bdi-token", "bdi-receivers", "bdi-dir"},
	}
	command := cli.Command(spec, func(ctx context.Context, paths []string) error {
		return c.sendFiles(ctx, to, module, fileFlags.Files(paths))
	})
	// Files are most often for the link that has added a module.
	if len(c.link.added) > 0 {
		module = c.link.added[0].Name
	}
	command.Flags().StringVar(&module, "module", module, "the files' `module`")
	command.Flags().StringVar(&to, "to", "",
		"the receiver's `URL`, or its name in bdi_receivers; the token is the URL's password, else --bdi-token or --token")
	fileFlags.Declare(command)
	return command
}

// sendFiles needs no database, so it reads the modules itself.
func (c commands) sendFiles(ctx context.Context, to, moduleName string, set Files) error {
	if named := c.link.Receivers[strings.ToUpper(to)]; named != "" {
		to = named
	}
	if err := CheckURL(to); err != nil {
		return cli.Usagef("--to must be a URL such as https://host:8417, or a name in bdi_receivers")
	}
	if err := c.link.readDefinitions(); err != nil {
		return err
	}
	module, err := c.link.Module(moduleName)
	if err != nil {
		return err
	}
	receipt, err := SendFiles(ctx, to, cmp.Or(c.link.Token, c.link.operatorToken), module, set)
	if err != nil {
		return err
	}
	return c.Print(receipt, func() {
		if receipt.Repeat {
			c.Linef("These files have been sent before.")
		}
		outcome := cmp.Or(receipt.Set.Outcome, receipt.Set.Status) // an older receiver gives no outcome
		c.Linef("The receiver has them as data set %d, of %s rows: %s.", receipt.Set.ID, cli.Number(receipt.Set.Rows), outcome)
	})
}

func (c commands) listSets(ctx context.Context, _ []string) error {
	latest, err := c.link.Sets(ctx, "", "", 50, 0)
	if err != nil {
		return err
	}
	return c.Print(latest, func() { c.printSets(latest...) })
}

func (c commands) discardSet(ctx context.Context, id int64) error {
	set, err := c.link.Discard(ctx, id)
	if err != nil {
		return err
	}
	return c.Print(set, func() { c.printSets(*set) })
}

func (c commands) printSets(list ...Set) {
	c.Linef("Data sets: %d", len(list))
	table := cli.NewTable(">ID", "SIDE", "MODULE", "TYPE", ">ROWS", "READY", "STATUS", "MESSAGE")
	for _, set := range list {
		table.Add(fmt.Sprint(set.ID), set.Side, set.Module, set.Type, cli.Number(set.Rows), c.Clock(set.ReadyAt), set.Outcome, set.Message)
	}
	table.Print(c.Out)
	for _, set := range list {
		if len(set.Decisions) > 0 {
			c.Linef("Data set %d:", set.ID)
			links.PrintDecisions(c.Terminal, set.Decisions)
		}
	}
}
