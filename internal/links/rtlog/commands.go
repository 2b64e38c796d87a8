package rtlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/encryption"
	"github.com/dimp/dimp/internal/files"
)

// commands are the link's, in one run of dimp.
type commands struct {
	*cli.Terminal
	link *Link
}

// exportSettings bear on the commands that write RTLog files.
var exportSettings = []string{"time-zone", "rtlog-dir", "rtlog-max-transactions", "rtlog-layout", "rtlog-codes", "rtlog-recipient"}

// Commands returns dimp rtlog.
func (l *Link) Commands(terminal *cli.Terminal) []*cobra.Command {
	c := commands{terminal, l}
	group := cli.Group("rtlog", "Send the tills' sales to Sales Audit",
		c.ingestCommand(), c.rereadCommand(), c.exportCommand(),
		c.closeDayCommand(), c.checkCommand(), c.decryptCommand(), c.codesCommand())
	return []*cobra.Command{cli.ListSettings(group, "rtlog")}
}

func (c commands) ingestCommand() *cobra.Command {
	spec := cli.Spec{
		Use:      "ingest FILE...",
		Short:    "Take POSLog files in",
		Args:     cli.Takes(1, cli.Many),
		Settings: []string{"store-id", "time-zone", "rtlog-layout", "rtlog-codes"},
	}
	return c.LinkCommand(spec, func(ctx context.Context, paths []string) error {
		counts := Ingested{Faults: Faults{Errors: []Fault{}}}
		for _, path := range paths {
			err := cli.WithFile(path, func(file io.Reader) error { return c.link.Ingest(ctx, filepath.Base(path), file, &counts) })
			if err != nil {
				return err
			}
		}
		return c.printIngested(counts)
	})
}

func (c commands) printIngested(counts Ingested) error {
	code := cli.ExitDone
	switch {
	case counts.Broken > 0:
		code = cli.ExitFailed
	case counts.Rejected > 0:
		code = cli.ExitRejected
	}
	return c.PrintAndExit(code, counts, func() {
		c.Linef("Transactions read: %s. New: %s. Known already: %s. Rejected: %s.",
			cli.Number(counts.Read), cli.Number(counts.Stored), cli.Number(counts.Duplicates), cli.Number(counts.Rejected))
		c.printFaults(counts.Faults)
	})
}

func (c commands) rereadCommand() *cobra.Command {
	spec := cli.Spec{
		Use:      "reread [DATE]",
		Short:    "Read the kept XML again, after an upgrade; with no date, that of every day",
		Args:     cli.Takes(0, 1),
		Settings: []string{"time-zone", "rtlog-layout", "rtlog-codes"},
	}
	return c.LinkCommand(spec, func(ctx context.Context, args []string) error {
		date, err := parseDay(strings.Join(args, ""))
		if err != nil {
			return cli.UsageError{Err: err}
		}
		result, err := c.link.Reread(ctx, date)
		if err != nil {
			return err
		}
		code := cli.ExitDone
		if result.ErrorCount > 0 {
			code = cli.ExitRejected
		}
		return c.PrintAndExit(code, result, func() {
			c.Linef("Transactions read again: %s. Changed: %s. No longer rejected: %s.",
				cli.Number(result.Read), cli.Number(result.Changed), cli.Number(result.Recovered))
			c.printFaults(result.Faults)
		})
	})
}

// parseDay returns the zero time for "".
func parseDay(text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil && text != "" {
		return date, fmt.Errorf("the day is %q; it must be like 2026-06-30", text)
	}
	return date, nil
}

func (c commands) printFaults(faults Faults) {
	for _, f := range faults.Errors {
		c.ErrorAt(f.File, f.Line, f.Message)
	}
	if faults.ErrorCount > len(faults.Errors) {
		c.Linef("There are %s errors in all.", cli.Number(faults.ErrorCount))
	}
}

// writingCommand makes a command that writes RTLog files, to rtlog_dir or to --dir.
func (c commands) writingCommand(spec cli.Spec, write func(context.Context, []string) (Exported, error)) *cobra.Command {
	var dir string
	command := c.LinkCommand(spec, func(ctx context.Context, args []string) error {
		c.link.Dir = cmp.Or(dir, c.link.Dir)
		result, err := write(ctx, args)
		if err != nil {
			return err
		}
		return c.printExported(result)
	})
	command.Flags().StringVar(&dir, "dir", "", "`folder` to write to (default: rtlog_dir)")
	return cli.ListSettings(command, exportSettings...)
}

func (c commands) printExported(result Exported) error {
	code := cli.ExitDone
	if result.ErrorCount > 0 {
		code = cli.ExitRejected
	}
	return c.PrintAndExit(code, result, func() {
		for _, path := range result.Files {
			c.Linef("Wrote %s", path)
		}
		c.Linef("Transactions exported: %s.", cli.Number(result.Transactions))
		c.printFaults(result.Faults)
	})
}

func (c commands) exportCommand() *cobra.Command {
	spec := cli.Spec{Use: "export", Short: "Write the transactions that have not gone out as RTLog files"}
	return c.writingCommand(spec, func(ctx context.Context, _ []string) (Exported, error) { return c.link.Export(ctx) })
}

func (c commands) closeDayCommand() *cobra.Command {
	var day string
	var force bool
	spec := cli.Spec{
		Use:      "close-day [DATE]",
		Short:    "Export the rest of a business day and its DCLOSE; with no date, of every open day",
		Args:     cli.Takes(0, 1),
		Settings: []string{"store-id"},
	}
	command := c.writingCommand(spec, func(ctx context.Context, args []string) (Exported, error) {
		if len(args) > 0 && args[0] != "" {
			day = args[0]
		}
		date, err := parseDay(day)
		if err != nil {
			return Exported{}, cli.UsageError{Err: err}
		}
		return c.link.CloseDay(ctx, c.link.StoreID, date, force)
	})
	command.Flags().StringVar(&day, "day", "", "the `date`, instead of the argument")
	command.Flags().BoolVar(&force, "force", false, "close it even though transactions are kept back")
	return command
}

func (c commands) checkCommand() *cobra.Command {
	spec := cli.Spec{
		Use:      "check FILE...",
		Short:    "Check any RTLog's widths, counts and balance",
		Args:     cli.Takes(1, cli.Many),
		Settings: []string{"rtlog-layout"},
	}
	return cli.Command(spec, func(_ context.Context, paths []string) error {
		code := cli.ExitDone
		for _, path := range paths {
			isSound, err := c.checkFile(path)
			if err != nil {
				return err
			}
			if !isSound {
				code = cli.ExitFailed
			}
		}
		return cli.Exit(code)
	})
}

// checkFile prints its verdict on one RTLog.
func (c commands) checkFile(path string) (isSound bool, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	report, err := Check(file, c.link.WideCoupon)
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	isSound = report.ErrorCount == 0
	verdict := "not sound"
	if isSound {
		verdict = "sound"
	}
	return isSound, c.Print(report, func() {
		c.Linef("%s is %s: store %s, day %s, %s lines (%s short), %s transactions, %s tendered",
			path, verdict, report.Location, report.BusinessDate, cli.Number(report.Lines), cli.Number(report.Short),
			cli.Number(report.Transactions), report.Tendered.StringFixed(2))
		c.printFaults(report.Faults)
	})
}

func (c commands) decryptCommand() *cobra.Command {
	var keyFile string
	spec := cli.Spec{Use: "decrypt FILE [OUT]", Short: "Decrypt an RTLog file, to standard output or to OUT", Args: cli.Takes(1, 2)}
	command := cli.Command(spec, func(_ context.Context, args []string) error {
		if keyFile == "" {
			return cli.Usagef("name the file of the age private key with --identity")
		}
		return cli.WithFile(args[0], func(file io.Reader) error {
			decrypted, err := encryption.Open(file, keyFile)
			if err != nil {
				return fmt.Errorf("%s cannot be decrypted with that key: %w", args[0], err)
			}
			write := func(to io.Writer) error {
				_, err := io.Copy(to, decrypted)
				return err
			}
			if len(args) == 2 {
				return files.Write(args[1], write)
			}
			return write(c.Out)
		})
	})
	command.Flags().StringVarP(&keyFile, "identity", "i", "", "`file` of the age private key")
	return command
}

func (c commands) codesCommand() *cobra.Command {
	spec := cli.Spec{Use: "codes", Short: "List the codes in force", Settings: []string{"rtlog-codes"}}
	return cli.Command(spec, func(context.Context, []string) error {
		codes := c.link.Codes.InForce()
		return c.Print(codes, func() {
			for _, key := range slices.Sorted(maps.Keys(codes)) {
				c.Linef("%s=%s", key, codes[key])
			}
		})
	})
}
