package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// Many is the most arguments of a command that takes any number.
const Many = math.MaxInt

// Takes checks the count of a command's arguments, and shows the form if it is wrong.
func Takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; the form is: %s", command.UseLine())
		}
		return nil
	}
}

// Group makes a command that only holds others.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	group.AddCommand(commands...)
	return group
}

// Spec says how a command is typed, and what its help shows.
type Spec struct {
	Use, Short string
	// Args is nil for a command that takes none.
	Args cobra.PositionalArgs
	// Settings are those that bear on the command, as for ListSettings.
	Settings []string
}

// Command makes a command that needs no database.
func Command(spec Spec, run func(ctx context.Context, args []string) error) *cobra.Command {
	command := &cobra.Command{
		Use:   spec.Use,
		Short: spec.Short,
		Args:  spec.Args,
		RunE:  func(command *cobra.Command, args []string) error { return run(command.Context(), args) },
	}
	if command.Args == nil {
		command.Args = Takes(0, 0)
	}
	return ListSettings(command, spec.Settings...)
}

// RunnerCommand makes a command that works with the jobs of dimp serve.
func (t *Terminal) RunnerCommand(spec Spec, run func(context.Context, *jobs.Runner, []string) error) *cobra.Command {
	command := Command(spec, func(ctx context.Context, args []string) error {
		return t.WithServer(ctx, func(runner *jobs.Runner) error { return run(ctx, runner, args) })
	})
	return ListSettings(command, DatabaseSettings...)
}

// LinkCommand makes a command that runs once the links have been set up.
func (t *Terminal) LinkCommand(spec Spec, run func(ctx context.Context, args []string) error) *cobra.Command {
	return t.RunnerCommand(spec, func(ctx context.Context, _ *jobs.Runner, args []string) error { return run(ctx, args) })
}

// IDCommand makes a LinkCommand whose one argument is an ID.
func (t *Terminal) IDCommand(spec Spec, run func(ctx context.Context, id int64) error) *cobra.Command {
	spec.Args = Takes(1, 1)
	return t.LinkCommand(spec, func(ctx context.Context, args []string) error {
		id, err := ParseID(args[0])
		if err != nil {
			return err
		}
		return run(ctx, id)
	})
}

// ParseID reads an argument that is an ID.
func ParseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 0 {
		return 0, Usagef("%q is no ID; it must be a number", text)
	}
	return id, nil
}

// WithFile opens a file that an argument names, and calls read.
func WithFile(name string, read func(io.Reader) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

// Settings that many commands list.
var (
	// DatabaseSettings say which database a command works on.
	DatabaseSettings = []string{"db", "data-dir"}
	// TransferSettings say how folders on other machines are reached.
	TransferSettings = []string{"sftp-known-hosts", "sftp-identity", "sftp-allow-ssh-rsa", "ftps-ca"}
)

const settingsAnnotation = "settings"

// ListSettings adds to the settings that a command's help lists, and returns the
// command. Each name is a flag's or a topic's. All other settings are still accepted.
func ListSettings(command *cobra.Command, names ...string) *cobra.Command {
	if command.Annotations == nil {
		command.Annotations = map[string]string{}
	}
	command.Annotations[settingsAnnotation] += " " + strings.Join(names, " ")
	return command
}

// ListedSettings returns the names that ListSettings has been given.
func ListedSettings(command *cobra.Command) []string {
	return strings.Fields(command.Annotations[settingsAnnotation])
}
