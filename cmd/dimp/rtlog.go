package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/serve"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links/rtlog"
)

func (a *app) rtlogCommand() *cobra.Command {
	var dir, day string
	var force bool
	export := a.serverCommand("export", "Write the transactions that have not gone out as RTLog files", 0, 0, func(ctx context.Context, s *serve.Server, _ []string) error {
		s.RTLog.Dir = cmp.Or(dir, s.RTLog.Dir)
		return a.printExport(s.RTLog.Export(ctx))
	})
	closeDay := a.serverCommand("close-day [DATE]", "Export the rest of a business day and its DCLOSE; with no date, of every open day", 0, 1, func(ctx context.Context, s *serve.Server, args []string) error {
		text := cmp.Or(append(args, day)...)
		date, err := time.Parse(time.DateOnly, text)
		if text != "" && err != nil {
			return usageError{fmt.Errorf("the day is %q; it must be like 2026-06-30", text)}
		}
		s.RTLog.Dir = cmp.Or(dir, s.RTLog.Dir)
		return a.printExport(s.RTLog.CloseDay(ctx, s.Env.StoreID, date, force))
	})
	closeDay.Flags().StringVar(&day, "day", "", "the `date`, instead of the argument")
	closeDay.Flags().BoolVar(&force, "force", false, "close it even though transactions are kept back")
	for _, command := range []*cobra.Command{export, closeDay} {
		command.Flags().StringVar(&dir, "dir", "", "`folder` to write to (default: rtlog_dir)")
	}
	return group("rtlog", "Send the tills' sales to Sales Audit",
		a.serverCommand("ingest FILE...", "Take POSLog files in", 1, 1<<20, a.ingest), export, closeDay,
		&cobra.Command{Use: "check FILE...", Short: "Check any RTLog's widths, counts and balance", Args: takes(1, 1<<20), RunE: a.checkRTLogs},
		a.decryptCommand(),
		&cobra.Command{Use: "codes", Short: "List the codes in force", Args: takes(0, 0), RunE: func(*cobra.Command, []string) error {
			codes := a.RTLog.Codes.InForce()
			return a.print(codes, func() {
				for _, key := range slices.Sorted(maps.Keys(codes)) {
					fmt.Fprintln(a.out, plain(key+"="+codes[key]))
				}
			})
		}})
}

func (a *app) printFaults(faults rtlog.Faults) {
	for _, f := range faults.Errors {
		fmt.Fprintln(a.out, "error:", plain(describe(f.File, dimp.Message{Line: f.Line, Message: f.Message})))
	}
	if faults.ErrorCount > len(faults.Errors) {
		fmt.Fprintf(a.out, "There are %s errors in all.\n", number(faults.ErrorCount))
	}
}

func (a *app) ingest(ctx context.Context, s *serve.Server, paths []string) error {
	n := rtlog.Ingested{Faults: rtlog.Faults{Errors: []rtlog.Fault{}}}
	for _, path := range paths {
		if err := withFile(path, func(file io.Reader) error { return s.RTLog.Ingest(ctx, filepath.Base(path), file, &n) }); err != nil {
			return err
		}
	}
	err := a.print(n, func() {
		fmt.Fprintf(a.out, "Transactions read: %s. New: %s. Known already: %s. Rejected: %s.\n", number(n.Read), number(n.Stored), number(n.Duplicates), number(n.Rejected))
		a.printFaults(n.Faults)
	})
	switch {
	case err == nil && n.Broken > 0:
		return exit(exitFailed)
	case err == nil && n.Rejected > 0:
		return exit(exitRejected)
	}
	return err
}

func withFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

func (a *app) printExport(e rtlog.Exported, err error) error {
	if err == nil {
		err = a.print(e, func() {
			for _, path := range e.Files {
				fmt.Fprintln(a.out, "Wrote", plain(path))
			}
			fmt.Fprintf(a.out, "Transactions exported: %s.\n", number(e.Transactions))
			a.printFaults(e.Faults)
		})
	}
	if err == nil && e.ErrorCount > 0 {
		return exit(exitRejected)
	}
	return err
}

func (a *app) checkRTLogs(_ *cobra.Command, paths []string) error {
	verdict := exitDone
	for _, path := range paths {
		if err := withFile(path, func(file io.Reader) error {
			r, err := rtlog.Check(file, a.RTLog.WideCoupon)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			word := "sound"
			if r.ErrorCount > 0 {
				verdict, word = exitFailed, "not sound"
			}
			return a.print(r, func() {
				fmt.Fprintln(a.out, plain(fmt.Sprintf("%s is %s: store %s, day %s, %s lines (%s short), %s transactions, %s tendered",
					path, word, r.Location, r.BusinessDate, number(r.Lines), number(r.Short), number(r.Transactions), r.Tendered.StringFixed(2))))
				a.printFaults(r.Faults)
			})
		}); err != nil {
			return err
		}
	}
	return exit(verdict)
}

func (a *app) decryptCommand() *cobra.Command {
	var identity string
	command := &cobra.Command{
		Use: "decrypt FILE [OUT]", Short: "Decrypt an RTLog file, to standard output or to OUT", Args: takes(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			var identities []age.Identity
			if identity == "" {
				return usageError{errors.New("name the file of the age private key with --identity")}
			} else if err := withFile(identity, func(file io.Reader) (err error) {
				identities, err = age.ParseIdentities(file)
				return err
			}); err != nil {
				return fmt.Errorf("read the private key: %w", err)
			}
			return withFile(args[0], func(file io.Reader) error {
				clear, err := age.Decrypt(file, identities...)
				if err != nil {
					return fmt.Errorf("%s cannot be decrypted with that key: %w", args[0], err)
				}
				write := func(to io.Writer) error {
					_, err := io.Copy(to, clear)
					return err
				}
				if len(args) == 2 {
					return files.Write(args[1], write)
				}
				return write(a.out)
			})
		},
	}
	command.Flags().StringVarP(&identity, "identity", "i", "", "`file` of the age private key")
	return command
}
