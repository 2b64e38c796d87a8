package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/xsd"
)

// version is stamped by make.
var version string

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// versions is the JSON of version.
type versions struct {
	Version string `json:"version"`
	Go      string `json:"go"`
	Libxml2 string `json:"libxml2"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print dimp's version",
		Args:  cli.Takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			v := versions{Version: versionText(), Go: runtime.Version(), Libxml2: xsd.LibraryVersion}
			return a.print(v, func() { fmt.Fprintf(a.out, "dimp %s (%s, libxml2 %s)\n", v.Version, v.Go, v.Libxml2) })
		},
	}
}
