package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const fileName = "dimp.yaml"

func (s *Settings) findFile() string {
	if s.config != "" {
		return s.config
	}
	places := []string{".", "/etc/dimp"}
	if dir, err := os.UserConfigDir(); err == nil {
		places = []string{".", filepath.Join(dir, "dimp"), "/etc/dimp"}
	}
	for _, place := range places {
		if _, err := os.Stat(filepath.Join(place, fileName)); err == nil {
			return filepath.Join(place, fileName)
		}
	}
	return ""
}

// fromFile takes each value as the text that was typed. Read as YAML's numbers,
// store_id: 04241 would be octal, and another store.
func (s *Settings) fromFile() error {
	name := s.findFile()
	if name == "" {
		return nil
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	var values map[string]yaml.Node
	if err := yaml.Unmarshal(content, &values); err != nil {
		return fmt.Errorf("%s must hold lines such as %q: %w", name, "store_id: 04241", err)
	}
	seen := map[*pflag.Flag]bool{}
	for key, value := range values {
		where := fmt.Sprintf("%s line %d: %s", name, value.Line, key)
		switch f := s.flags.Lookup(flagName(key)); {
		case f == nil || f.Name == "config":
			err = errors.Join(err, fmt.Errorf("%s is not a setting; did you mean %s?", where, s.nearest(key)))
		case seen[f]:
			err = errors.Join(err, fmt.Errorf("%s is set twice; keep one", where))
		case value.Kind != yaml.ScalarNode:
			err = errors.Join(err, fmt.Errorf("%s must be a single value", where))
		case value.Tag != "!!null":
			seen[f], err = true, errors.Join(err, fill(f, where, value.Value))
		}
	}
	return err
}

func flagName(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

func (s *Settings) nearest(key string) (name string) {
	least := -1
	s.flags.VisitAll(func(f *pflag.Flag) {
		if d := levenshtein.ComputeDistance(flagName(key), f.Name); f.Name != "config" && (least < 0 || d < least) {
			name, least = strings.ReplaceAll(f.Name, "-", "_"), d
		}
	})
	return name
}
