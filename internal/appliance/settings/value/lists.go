package value

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

// List is words with commas between them.
func List(target *[]string, initial ...string) pflag.Value {
	*target = initial
	return list{target}
}

type list struct{ target *[]string }

func (list) Type() string     { return "list" }
func (l list) String() string { return strings.Join(*l.target, ",") }

func (l list) Set(text string) error {
	*l.target = Words(text)
	return nil
}

// Words splits a list at its commas, semicolons and spaces.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// Pairs is names with values, as name=value,name=value. A value may have spaces.
func Pairs(target *map[string]string) pflag.Value { return pairs{target} }

type pairs struct{ target *map[string]string }

func (pairs) Type() string { return "pairs" }

func (p pairs) String() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(*p.target)) {
		entries = append(entries, name+"="+(*p.target)[name])
	}
	return strings.Join(entries, ",")
}

func (p pairs) Set(text string) error {
	parsed := map[string]string{}
	for entry := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, content, paired := strings.Cut(entry, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		if name == "" || !paired || strings.Contains(content, "=") {
			return errors.New("it must look like name=value,name=value")
		}
		if _, repeated := parsed[name]; repeated {
			return fmt.Errorf("it has %s twice; keep one", name)
		}
		parsed[name] = strings.TrimSpace(content)
	}
	*p.target = parsed
	return nil
}
