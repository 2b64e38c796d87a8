package settings

import (
	"cmp"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
)

// A setting has three spellings: the flag batch-size, the key batch_size in
// dimp.yaml, and the variable DIMP_BATCH_SIZE.

func flagName(key string) string      { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }
func keyName(flag string) string      { return strings.ReplaceAll(flag, "-", "_") }
func variableName(flag string) string { return "DIMP_" + strings.ToUpper(keyName(flag)) }

// Suggest returns the flag that was likeliest meant: one that is a letter away,
// else one whose first words were typed, else the most alike.
func Suggest(flags *pflag.FlagSet, misspelt string) string {
	name, distance := mostAlike(flags, misspelt, "")
	if distance <= 1 {
		return name
	}
	longer, _ := mostAlike(flags, misspelt, flagName(misspelt)+"-")
	return cmp.Or(longer, name)
}

// mostAlike looks among the flags that start with a prefix. It returns the name
// that is nearest to a misspelt one, and by how many letters they differ.
func mostAlike(flags *pflag.FlagSet, misspelt, prefix string) (name string, distance int) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !strings.HasPrefix(flag.Name, prefix) {
			return
		}
		d := levenshtein.ComputeDistance(flagName(misspelt), flag.Name)
		if name == "" || d < distance {
			name, distance = flag.Name, d
		}
	})
	return name, distance
}
