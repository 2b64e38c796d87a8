package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/links/all"
	"github.com/dimp/dimp/internal/testkit/linktest"
)

func helpOf(t *testing.T, command string) string {
	t.Helper()
	code, printed := executeWith(t.Context(), all.Links(), append(strings.Fields(command), "--help")...)
	if code != cli.ExitDone {
		t.Fatalf("dimp %s --help exits with %d:\n%s", command, code, printed)
	}
	return printed
}

func TestHelpListsTheEverydayCommandsFirst(t *testing.T) {
	order := regexp.MustCompile(`(?s)Import bundles.*:\n  status .*\n  import .*:\n  approve .*:\n  serve .*\n  rtlog .*\n  version `)
	if help := helpOf(t, ""); !order.MatchString(help) {
		t.Error(help)
	}
}

func TestHelpListsOnlyTheSettingsThatBearOnACommand(t *testing.T) {
	for _, c := range []struct{ command, listed, unlisted string }{
		{"", "--config", "--locale"},
		{"import", "--guard-removed-percent", "--listen"},
		{"validate", "--xsd-dir", "--db"},
		{"status", "--db", "--batch-size"},
		{"serve", "--import-enabled[=true|false]", "--item-batch-size"},
		{"rtlog", "--rtlog-schedule", "--fbdi-out"},
		{"rtlog check", "--rtlog-layout", "--rtlog-inbox"},
		{"tax-overlay list", "--db", "--strict"},
	} {
		help := helpOf(t, c.command)
		linktest.Has(t, help, "  "+c.listed)
		for _, unwanted := range []string{"  " + c.unlisted + " ", "--help[", "--json["} {
			if strings.Contains(help, unwanted) {
				t.Errorf("the help of %q has %s", c.command, unwanted)
			}
		}
	}
	if code, printed := executeWith(t.Context(), all.Links(), "version", "--config", os.DevNull, "--rfid-strict"); code != cli.ExitDone {
		t.Errorf("a setting that is not listed is refused: %s", printed)
	}
}

func TestHelpNamesOnlyWhatExists(t *testing.T) {
	a := &app{Settings: settings.New(all.Links()...)}
	known := map[string]bool{}
	for _, setting := range a.List() {
		known[strings.ReplaceAll(setting.Name, "_", "-")] = true
		known[setting.Topic] = true
	}
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		known[command.CommandPath()] = true
		for _, name := range settingsOf(command) {
			if !known[name] {
				t.Errorf("%s lists %s, which is no setting and no topic", command.CommandPath(), name)
			}
		}
		for _, child := range command.Commands() {
			check(child)
		}
	}
	check(a.rootCommand())
	for command := range settingsByCommand {
		if !known[command] {
			t.Errorf("there is no command %s", command)
		}
	}
}
