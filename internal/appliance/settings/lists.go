package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// list is words with commas between them.
type list struct{ value *[]string }

func newList(value *[]string, initial ...string) list {
	*value = initial
	return list{value}
}

func (list) Type() string     { return "list" }
func (l list) String() string { return strings.Join(*l.value, ",") }

func (l list) Set(text string) error {
	*l.value = Words(text)
	return nil
}

// Words splits a list at its commas, semicolons and spaces.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// pairs is names with values, which may have spaces.
type pairs struct{ value *map[string]string }

func (pairs) Type() string { return "pairs" }

func (p pairs) String() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(*p.value)) {
		entries = append(entries, name+"="+(*p.value)[name])
	}
	return strings.Join(entries, ",")
}

func (p pairs) Set(text string) error {
	*p.value = map[string]string{}
	for entry := range strings.SplitSeq(text, ",") {
		name, value, paired := strings.Cut(entry, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		switch _, twice := (*p.value)[name]; {
		case name == "" && !paired:
		case name == "" || !paired || strings.Contains(value, "="):
			return errors.New("it must look like name=value,name=value")
		case twice:
			return fmt.Errorf("it has %s twice; keep one", name)
		default:
			(*p.value)[name] = strings.TrimSpace(value)
		}
	}
	return nil
}
