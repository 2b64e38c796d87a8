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

	"github.com/dimp/dimp/internal/appliance/settings/value"
)

// findFile returns the path of the settings file, or "" if there is none.
func (s *Settings) findFile() string {
	if s.configFile != "" {
		return s.configFile
	}
	folders := []string{"."}
	if dir, err := os.UserConfigDir(); err == nil {
		folders = append(folders, filepath.Join(dir, "dimp"))
	}
	folders = append(folders, "/etc/dimp")
	for _, folder := range folders {
		for _, name := range []string{"dimp.yaml", "dimp.yml"} {
			file := filepath.Join(folder, name)
			if _, err := os.Stat(file); err == nil {
				return file
			}
		}
	}
	return ""
}

// readFile takes each value as the text that was typed. Read as YAML's numbers,
// store_id: 04241 would be octal, and another store.
func (s *Settings) readFile() error {
	file := s.findFile()
	if file == "" {
		return nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read the settings: %w", err)
	}
	nodes, err := keysAndValues(content)
	if err != nil {
		return fmt.Errorf("%s must hold lines such as %q: %w", file, "store_id: 04241", err)
	}
	var mistakes []error
	seen := map[*pflag.Flag]bool{}
	for pair := range slices.Chunk(nodes, 2) {
		mistakes = append(mistakes, s.readEntry(file, pair[0], pair[1], seen))
	}
	return errors.Join(mistakes...)
}

// readEntry takes one setting from a file, and adds it to those seen.
func (s *Settings) readEntry(file string, key, node *yaml.Node, seen map[*pflag.Flag]bool) error {
	where := fmt.Sprintf("%s line %d: %s", file, key.Line, key.Value)
	flag := s.flags.Lookup(flagName(key.Value))
	switch {
	case flag == nil:
		return fmt.Errorf("%s is not a setting; did you mean %s?", where, keyName(Suggest(s.flags, key.Value)))
	case flag.Name == "config":
		return fmt.Errorf("%s is not a setting of the file; use --config or DIMP_CONFIG", where)
	case seen[flag]:
		return fmt.Errorf("%s is set twice; keep one", where)
	case node.Kind == yaml.ScalarNode && node.Tag == "!!null":
		return nil
	}
	text, fits := flagText(node, flag.Value.Type())
	if !fits {
		return fmt.Errorf("%s must be a single value", where)
	}
	seen[flag] = true
	value.RelativeTo(flag.Value, filepath.Dir(file))
	return setIfUnset(flag, where, text)
}

// flagText spells a YAML value as it would be typed after a flag. It reports
// false for a list or a mapping that a flag of that type cannot take.
func flagText(node *yaml.Node, flagType string) (text string, fits bool) {
	var entries []string
	switch {
	case node.Kind == yaml.ScalarNode:
		return node.Value, true
	case node.Kind == yaml.MappingNode && (flagType == "codes" || flagType == "pairs"):
		for pair := range slices.Chunk(node.Content, 2) {
			entries = append(entries, pair[0].Value+"="+pair[1].Value)
		}
	case node.Kind == yaml.SequenceNode && flagType == "list":
		for _, word := range node.Content {
			entries = append(entries, word.Value)
		}
	default:
		return "", false
	}
	return strings.Join(entries, ","), true
}

// keysAndValues returns keys and values in turn, from every document of a file.
func keysAndValues(content []byte) ([]*yaml.Node, error) {
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nodes, nil
		}
		if err != nil {
			return nil, err
		}
		top := document.Content[0]
		if top.Kind != yaml.MappingNode && top.Tag != "!!null" {
			return nil, fmt.Errorf("line %d is not a name, a colon, a space and a value", top.Line)
		}
		nodes = append(nodes, top.Content...)
	}
}
