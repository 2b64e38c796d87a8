// Package value has the kinds of value that a setting can take. Each is a
// pflag.Value that parses text into a variable, for use with FlagSet.Var.
package value

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

const secretAnnotation = "secret"

// Secret keeps the values of some flags out of all output.
func Secret(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		if flag.Annotations == nil {
			flag.Annotations = map[string][]string{}
		}
		flag.Annotations[secretAnnotation] = []string{"yes"}
	}
}

// IsSecret reports whether Secret has been called for a flag.
func IsSecret(flag *pflag.Flag) bool { return flag.Annotations[secretAnnotation] != nil }

// Either is a choice between two words. The second makes the variable true.
func Either(target *bool, no, yes string) pflag.Value { return either{target, no, yes} }

type either struct {
	target  *bool
	no, yes string
}

func (e either) Type() string { return e.no + "|" + e.yes }

func (e either) String() string {
	if *e.target {
		return e.yes
	}
	return e.no
}

func (e either) Set(text string) error {
	*e.target = strings.EqualFold(text, e.yes)
	if !*e.target && !strings.EqualFold(text, e.no) {
		return fmt.Errorf("it must be %s or %s", e.no, e.yes)
	}
	return nil
}

// Path is a file or folder. It expands ~, since no shell does that in a settings file.
func Path(target *string) pflag.Value { return &filePath{target: target} }

// RelativeTo has a relative Path start at a folder, so that a path in a settings
// file means the same wherever dimp is run. It does nothing to other values.
func RelativeTo(v pflag.Value, folder string) {
	if p, isPath := v.(*filePath); isPath {
		p.base = folder
	}
}

type filePath struct {
	target *string
	base   string
}

func (*filePath) Type() string     { return "path" }
func (p *filePath) String() string { return *p.target }

func (p *filePath) Set(text string) error {
	switch {
	case text == "~" || strings.HasPrefix(text, "~/"):
		home, err := os.UserHomeDir()
		*p.target = filepath.Join(home, text[1:])
		return err
	case text == "" || filepath.IsAbs(text):
		*p.target = text
	default:
		*p.target = filepath.Join(p.base, text)
	}
	return nil
}
