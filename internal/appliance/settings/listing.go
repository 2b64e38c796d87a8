package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
)

// What a flag's annotations say of a setting.
const topicNote, sourceNote, secretNote = "topic", "source", "secret"

func note(f *pflag.Flag, name, value string) {
	if f.Annotations == nil {
		f.Annotations = map[string][]string{}
	}
	f.Annotations[name] = []string{value}
}

func noted(f *pflag.Flag, name string) string { return strings.Join(f.Annotations[name], "") }

// secret keeps a setting's value out of all output.
func secret(f *pflag.FlagSet, name string) { note(f.Lookup(name), secretNote, "yes") }

// topic declares settings that every command takes, but that only the help of
// those with a use for them lists.
func (s *Settings) topic(name string, declare func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	declare(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		note(f, topicNote, name)
		f.Hidden = true
		s.flags.AddFlag(f)
	})
}

// Show has help list the settings of some topics, and no others'.
func (s *Settings) Show(topics ...string) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		if topic := noted(f, topicNote); topic != "" {
			f.Hidden = !slices.Contains(topics, topic)
		}
	})
}

// Setting is one setting in force.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`

	Topic string `json:"-"`
	Usage string `json:"-"`
}

const hidden = "(hidden)"

// passwords finds those in URLs, and in PostgreSQL's own spelling of one.
var passwords = regexp.MustCompile(`(?is)(://[^:/@]*:).*(@)|(password\s*=\s*)(?:'(?:\\.|[^'\\])*'|(?:\\.|[^\s&])*)`)

// List returns every setting, with secrets hidden.
func (s *Settings) List() (all []Setting) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		value, source := passwords.ReplaceAllString(f.Value.String(), "$1$3"+hidden+"$2"), "default"
		if value != "" && noted(f, secretNote) != "" {
			value = hidden
		}
		if f.Changed {
			source = cmp.Or(noted(f, sourceNote), "--"+f.Name)
		}
		_, usage := pflag.UnquoteUsage(f)
		all = append(all, Setting{strings.ReplaceAll(f.Name, "-", "_"), value, source, noted(f, topicNote), usage})
	})
	return all
}

// Suggest returns the flag that was likeliest meant: one that is a letter away,
// else one whose first words were typed, else the most alike.
func Suggest(flags *pflag.FlagSet, misspelt string) string {
	name, distance := mostAlike(flags, misspelt, "")
	if longer, _ := mostAlike(flags, misspelt, flagName(misspelt)+"-"); distance > 1 && longer != "" {
		return longer
	}
	return name
}

// mostAlike returns, of the flags with a prefix, the one whose name is most like
// a misspelt one, and how unlike it is.
func mostAlike(flags *pflag.FlagSet, misspelt, prefix string) (name string, distance int) {
	flags.VisitAll(func(f *pflag.Flag) {
		if d := levenshtein.ComputeDistance(flagName(misspelt), f.Name); strings.HasPrefix(f.Name, prefix) && (name == "" || d < distance) {
			name, distance = f.Name, d
		}
	})
	return name, distance
}

// checkVariable reports a DIMP_ variable that is nearly a setting's. Others may
// be a script's own.
func (s *Settings) checkVariable(variable string) error {
	key, ours := strings.CutPrefix(variable, "DIMP_")
	if name, distance := mostAlike(s.flags, key, ""); ours && variable != variableName(name) && distance <= min(3, len(name)/4) {
		return fmt.Errorf("%s is not a setting; did you mean %s?", variable, variableName(name))
	}
	return nil
}

func variableName(flag string) string {
	return "DIMP_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}
