package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/cli"
)

func init() {
	cobra.EnableCommandSorting = false // the everyday commands come first
	cobra.AddTemplateFunc("flagUsages", flagUsages)
}

// Sets of settings that bear on several commands. Each name is a flag's or a topic's.
var (
	dbSettings       = cli.DatabaseSettings
	readingSettings  = []string{"store-id", "role", "time-zone", "locale", "strict", "xsd-dir", "sheets", "limits"}
	applyingSettings = slices.Concat(dbSettings, readingSettings, []string{"on-error", "batch-size", "journal-retention"})
	guardedSettings  = with(applyingSettings, "guards")
	busSettings      = []string{"data-dir", "fleet-url", "fleet-credentials", "fleet-ca"}
	backupSettings   = slices.Concat(dbSettings, cli.TransferSettings, []string{"backup-to"})
)

func with(set []string, more ...string) []string { return slices.Concat(set, more) }

// settingsByCommand has the settings that each of dimp's own commands lists in its
// help. A command that is missing has its parent's. The links' commands say
// theirs with cli.ListSettings.
var settingsByCommand = map[string][]string{
	"dimp status":   with(dbSettings, "time-zone"),
	"dimp problems": with(dbSettings, "time-zone"),
	"dimp import":   guardedSettings,
	"dimp plan":     guardedSettings,
	"dimp validate": readingSettings,

	"dimp approve":   applyingSettings,
	"dimp discard":   dbSettings,
	"dimp undo":      dbSettings,
	"dimp reprocess": guardedSettings,

	"dimp price": with(dbSettings, "store-id", "time-zone"),
	"dimp why":   with(dbSettings, "store-id", "time-zone"),
	"dimp check": with(dbSettings, "prices-include-tax"),
	"dimp sql":   with(dbSettings, "time-zone"),

	"dimp serve":    with(guardedSettings, "serve", "database"),
	"dimp jobs run": with(guardedSettings, "serve"),
	"dimp doctor":   with(dbSettings, "time-zone", "inbox", "archive", "backup-to"),
	"dimp token":    {"data-dir", "token"},
	"dimp backup":   with(backupSettings, "backup-keep"),
	"dimp restore":  with(backupSettings, "archive"),
	"dimp cluster":  {"data-dir", "till-listen", "till-password", "log-format"},

	"dimp sample":           {"store-id"},
	"dimp pack":             readingSettings,
	"dimp export":           with(dbSettings, "store-id", "time-zone", "locale"),
	"dimp tax-overlay":      dbSettings,
	"dimp tax-overlay load": slices.Concat(dbSettings, readingSettings),

	"dimp fleet":         {"data-dir", "fleet"},
	"dimp fleet hub":     {"data-dir", "fleet-retention", "tls-cert", "tls-key", "log-format"},
	"dimp fleet enrol":   with(busSettings, "fleet-signing-key", "fleet-account"),
	"dimp fleet publish": slices.Concat(busSettings, readingSettings, []string{"fleet-retention", "fleet-replicas"}),
	"dimp fleet status":  with(busSettings, "fleet-heartbeat", "time-zone"),
}

// settingsOf returns the settings that a command's help lists.
func settingsOf(command *cobra.Command) []string {
	names := append([]string{"config", "json"}, cli.ListedSettings(command)...)
	if !command.HasParent() {
		return append(names, dbSettings...)
	}
	if own, found := settingsByCommand[command.CommandPath()]; found {
		return append(names, own...)
	}
	return append(names, settingsByCommand[command.Parent().CommandPath()]...)
}

func (a *app) setUpHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(
		".LocalFlags.FlagUsages", "flagUsages .LocalFlags",
		".InheritedFlags.FlagUsages", "flagUsages .InheritedFlags",
	).Replace(root.UsageTemplate()))

	printHelp := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		a.Show(settingsOf(command)...)
		printHelp(command, args)
	})
}

// flagUsages lists flags for help. pflag writes [=true|false] after every switch.
// That is kept only for one that is on by default, where it says how to turn it off.
func flagUsages(flags *pflag.FlagSet) string {
	listed := pflag.NewFlagSet("help", pflag.ContinueOnError)
	listed.SortFlags = flags.SortFlags
	flags.VisitAll(func(flag *pflag.Flag) {
		shown := *flag
		if flag.Value.Type() == "bool" && flag.DefValue == "false" {
			shown.Value = plainSwitch{flag.Value}
		}
		listed.AddFlag(&shown)
	})
	return listed.FlagUsages()
}

// plainSwitch hides the method IsBoolFlag, by which pflag knows a switch.
type plainSwitch struct{ pflag.Value }
