// Package seeded makes a package's property tests repeatable.
package seeded

import (
	"errors"
	"flag"
	"os"
)

// Fix gives rapid a fixed seed, unless -rapid.seed or RAPID_SEED gives another.
// Call it from TestMain.
func Fix() {
	if flag.Lookup("rapid.seed") == nil || os.Getenv("RAPID_SEED") != "" {
		return
	}
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}
