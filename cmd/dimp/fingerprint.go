package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/store/fingerprint"
)

func (a *app) fingerprintCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fingerprint",
		Short: "Print a digest of each type's data, to compare stores by",
		Long: `Print a digest of each import type's data.

Two stores with the same data print the same, byte for byte, however they came
by it. It reads one snapshot, and holds up no import.`,
		Args: cli.Takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withConnection(command.Context(), func(conn *pgx.Conn) error {
				digests, err := fingerprint.Of(command.Context(), conn)
				if err != nil {
					return err
				}
				return a.print(fingerprint.Report{Fingerprints: digests}, func() {
					for _, typ := range slices.Sorted(maps.Keys(digests)) {
						fmt.Fprintf(a.out, "%-12s %s\n", typ, digests[typ])
					}
				})
			})
		},
	}
}
