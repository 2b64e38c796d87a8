package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

func (s *Settings) findFile() string {
	if s.config != "" {
		return s.config
	}
	places := []string{".", "/etc/dimp"}
	if dir, err := os.UserConfigDir(); err == nil {
		places = []string{".", filepath.Join(dir, "dimp"), "/etc/dimp"}
	}
	for _, place := range places {
		for _, name := range []string{"dimp.yaml", "dimp.yml"} {
			if _, err := os.Stat(filepath.Join(place, name)); err == nil {
				return filepath.Join(place, name)
			}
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
	pairs, err := readPairs(content)
	if err != nil {
		return fmt.Errorf("%s must hold lines such as %q: %w", name, "store_id: 04241", err)
	}
	seen := map[*pflag.Flag]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		key, value := pair[0].Value, pair[1]
		where := fmt.Sprintf("%s line %d: %s", name, pair[0].Line, key)
		switch f := s.flags.Lookup(flagName(key)); {
		case f != nil && f.Name == "config":
			err = errors.Join(err, fmt.Errorf("%s is not a setting of the file; use --config or DIMP_CONFIG", where))
		case f == nil:
			err = errors.Join(err, fmt.Errorf("%s is not a setting; did you mean %s?", where, s.nearest(key)))
		case seen[f]:
			err = errors.Join(err, fmt.Errorf("%s is set twice; keep one", where))
		case value.Kind == yaml.MappingNode && (f.Value.Type() == "codes" || f.Value.Type() == "pairs"):
			var entries []string
			for entry := range slices.Chunk(value.Content, 2) {
				entries = append(entries, entry[0].Value+"="+entry[1].Value)
			}
			seen[f], err = true, errors.Join(err, fill(f, where, strings.Join(entries, ",")))
		case value.Kind == yaml.SequenceNode && f.Value.Type() == "list":
			var words []string
			for _, word := range value.Content {
				words = append(words, word.Value)
			}
			seen[f], err = true, errors.Join(err, fill(f, where, strings.Join(words, ",")))
		case value.Kind != yaml.ScalarNode:
			err = errors.Join(err, fmt.Errorf("%s must be a single value", where))
		case value.Tag != "!!null":
			if p, ok := f.Value.(*filePath); ok {
				p.base = filepath.Dir(name)
			}
			seen[f], err = true, errors.Join(err, fill(f, where, value.Value))
		}
	}
	return err
}

// readPairs returns keys and values in turn, from every document of a file.
func readPairs(content []byte) (pairs []*yaml.Node, _ error) {
	for documents := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			return nil, err
		}
		top := document.Content[0]
		if top.Kind != yaml.MappingNode && top.Tag != "!!null" {
			return nil, fmt.Errorf("line %d is not a name, a colon, a space and a value", top.Line)
		}
		pairs = append(pairs, top.Content...)
	}
}

func flagName(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

func (s *Settings) nearest(key string) string {
	return strings.ReplaceAll(Suggest(s.flags, key), "-", "_")
}
