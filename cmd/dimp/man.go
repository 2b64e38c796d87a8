package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/links/all"
)

// manCommand writes the files that dimp's package takes from the program itself.
func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "man DIR",
		Short:            "Write the man pages and a commented dimp.yaml into a folder",
		Hidden:           true,
		Args:             cli.Takes(1, 1),
		PersistentPreRun: withoutSettings,
		RunE: func(command *cobra.Command, args []string) error {
			dir := args[0]
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			if err := a.writeManPages(command.Root(), dir); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, "dimp.yaml"), []byte(settingsTemplate(a.DataDir)), 0o644)
		},
	}
}

// writeManPages writes a page for a command and for each below it. Unlike
// doc.GenManTree, it puts on a page only the settings that the command's help lists.
func (a *app) writeManPages(command *cobra.Command, dir string) error {
	for _, child := range command.Commands() {
		if !child.IsAvailableCommand() {
			continue
		}
		if err := a.writeManPages(child, dir); err != nil {
			return err
		}
	}
	a.Show(settingsOf(command)...)
	command.DisableAutoGenTag = true
	name := strings.ReplaceAll(command.CommandPath(), " ", "-") + ".1"
	return files.Write(filepath.Join(dir, name), func(to io.Writer) error {
		return doc.GenMan(command, &doc.GenManHeader{Source: "dimp " + versionText(), Manual: "dimp"}, to)
	})
}

const templateHeader = `# dimp's settings, each with its default. To change one, remove the # before it.
# dimp doctor checks this file, and dimp config shows what is in force.
`

// settingsTemplate returns a dimp.yaml in which every setting is commented out,
// but for the data directory if one is given.
func settingsTemplate(dataDir string) string {
	var text strings.Builder
	text.WriteString(templateHeader)
	topic := ""
	for _, setting := range settings.New(all.Links()...).List() {
		if setting.Name == "config" {
			continue
		}
		if setting.Topic != topic {
			topic = setting.Topic
			fmt.Fprintf(&text, "\n# ---- %s ----\n", topic)
		}
		line := "#" + yamlLine(setting.Name, setting.Value)
		if setting.Name == "data_dir" && dataDir != "" {
			line = yamlLine(setting.Name, dataDir)
		}
		fmt.Fprintf(&text, "\n# %s\n%s\n", setting.Usage, line)
	}
	return text.String()
}

func yamlLine(key, text string) string {
	if strings.ContainsAny(text, "*@#") { // which mean something else to YAML
		text = strconv.Quote(text)
	}
	return strings.TrimSpace(key + ": " + text)
}
