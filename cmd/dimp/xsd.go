package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/xsd"
)

func (a *app) xsdCommand() *cobra.Command {
	var ofBus bool
	command := &cobra.Command{
		Use:   "xsd DIR",
		Short: "Write dimp's schemas into a folder",
		Args:  cli.Takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			schemas := xsd.Files()
			if ofBus {
				schemas = xsd.MessageFiles()
			}
			paths, err := writeSchemas(dir, schemas)
			if err != nil {
				return err
			}
			return a.print(written{paths}, func() { fmt.Fprintf(a.out, "Wrote %d schemas to %s\n", len(paths), cli.Plain(dir)) })
		},
	}
	command.Flags().BoolVar(&ofBus, "rib", false, "those of the bus's messages instead")
	return command
}

// writeSchemas copies schemas into a folder, and returns their paths there.
func writeSchemas(dir string, schemas fs.FS) ([]string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	names, err := fs.Glob(schemas, "*.xsd")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range names {
		content, err := fs.ReadFile(schemas, name)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(dir, name)
		err = files.Write(path, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
