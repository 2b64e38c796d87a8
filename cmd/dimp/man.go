package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/files"
)

// manCommand writes what the package takes from dimp itself.
func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "man DIR",
		Short:            "Write the man pages and a commented dimp.yaml into a folder",
		Hidden:           true,
		Args:             takes(1, 1),
		PersistentPreRun: withoutSettings,
		RunE: func(command *cobra.Command, args []string) error {
			return errors.Join(
				os.MkdirAll(args[0], 0o755),
				a.writeManPages(command.Root(), args[0]),
				os.WriteFile(filepath.Join(args[0], "dimp.yaml"), []byte(settingsTemplate(a.DataDir)), 0o644))
		},
	}
}

// writeManPages is doc.GenManTree, with only those settings on a page that the command's help lists.
func (a *app) writeManPages(command *cobra.Command, dir string) (err error) {
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			err = errors.Join(err, a.writeManPages(child, dir))
		}
	}
	a.Show(topicsOf(command)...)
	command.DisableAutoGenTag = true
	return errors.Join(err, files.Write(filepath.Join(dir, strings.ReplaceAll(command.CommandPath(), " ", "-")+".1"), func(to io.Writer) error {
		return doc.GenMan(command, &doc.GenManHeader{Source: "dimp " + versionText(), Manual: "dimp"}, to)
	}))
}

// settingsTemplate has every setting as a comment, but for the data directory.
func settingsTemplate(dataDir string) string {
	var text strings.Builder
	text.WriteString("# dimp's settings, each with its default. To change one, remove the # before it.\n# dimp doctor checks this file, and dimp config shows what is in force.\n")
	topic := ""
	for _, s := range settings.New().List() {
		if s.Name == "config" {
			continue
		}
		if s.Topic != topic {
			topic = s.Topic
			fmt.Fprintf(&text, "\n# ---- %s ----\n", topic)
		}
		off := "#"
		if s.Name == "data_dir" && dataDir != "" {
			off, s.Value = "", dataDir
		}
		if strings.ContainsAny(s.Value, "*@#") {
			s.Value = strconv.Quote(s.Value)
		}
		fmt.Fprintf(&text, "\n# %s\n%s\n", s.Usage, strings.TrimSpace(off+s.Name+": "+s.Value))
	}
	return text.String()
}
