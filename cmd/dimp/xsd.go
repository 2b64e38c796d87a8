package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/xsd"
)

func (a *app) xsdCommand() *cobra.Command {
	var ofBus bool
	command := &cobra.Command{
		Use:   "xsd DIR",
		Short: "Write dimp's schemas into a folder",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o700); err != nil {
				return err
			}
			schemas := xsd.Files()
			if ofBus {
				schemas = xsd.MessageFiles()
			}
			names, err := fs.Glob(schemas, "*.xsd")
			if err != nil {
				return err
			}
			for i, name := range names {
				names[i] = filepath.Join(args[0], name)
				if err := files.Write(names[i], func(w io.Writer) error {
					content, err := fs.ReadFile(schemas, name)
					if err == nil {
						_, err = w.Write(content)
					}
					return err
				}); err != nil {
					return err
				}
			}
			return a.print(written{names}, func() { fmt.Fprintf(a.out, "Wrote %d schemas to %s\n", len(names), plain(args[0])) })
		},
	}
	command.Flags().BoolVar(&ofBus, "rib", false, "those of the bus's messages instead")
	return command
}
