package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/settings/value"
)

// springFlags gives the flag for each key of DIMP's that dimp has a use for.
func springFlags() map[string]string {
	flags := map[string]string{
		"importdata.file.path":            "inbox",
		"importdata.archive.path":         "archive",
		"execute.import":                  "import-enabled",
		"import.scheduler.cronexpression": "import-schedule",
		"importdata.batchsize":            "batch-size",
	}
	for _, typ := range dimp.Types() {
		name := strings.ToLower(typ)
		flags[name+".importdata.batchsize"] = name + "-batch-size"
		flags[name+"hierarchy.importdata.batchsize"] = name + "-batch-size"
	}
	return flags
}

// readSpring takes what no other source has set from a spring.properties. The
// file has many keys of other programs, so unknown ones are no error.
func (s *Settings) readSpring() error {
	if s.springFile == "" {
		return nil
	}
	spring, err := loadProperties(s.springFile)
	if err != nil {
		return fmt.Errorf("read spring_properties: %w", err)
	}
	// The file's sizes for single types must not outweigh a batch_size set elsewhere.
	hasBatchSize := s.flags.Changed("batch-size")
	flagOf := springFlags()
	hasKnownKey := false
	var mistakes []error
	for _, key := range spring.Keys() {
		flag := s.flags.Lookup(flagOf[strings.ToLower(key)])
		if flag == nil {
			continue
		}
		hasKnownKey = true
		if flag.Changed || hasBatchSize && strings.HasSuffix(flag.Name, "batch-size") {
			continue
		}
		mistakes = append(mistakes, s.readProperty(spring, key, flag))
	}
	if !hasKnownKey {
		return fmt.Errorf("%s has none of DIMP's keys, such as importdata.file.path; check that it is the right file", s.springFile)
	}
	return errors.Join(mistakes...)
}

func loadProperties(file string) (*properties.Properties, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	return loader.LoadBytes(content)
}

func (s *Settings) readProperty(spring *properties.Properties, key string, flag *pflag.Flag) error {
	where := s.springFile + ": " + key
	text, err := expand(spring, key, 0)
	if err != nil {
		return fmt.Errorf("%s %w", where, err)
	}
	if text == "" {
		return nil
	}
	value.RelativeTo(flag.Value, filepath.Dir(s.springFile))
	return setIfUnset(flag, where, text)
}

var reference = regexp.MustCompile(`\$\{([^}]*)\}`)

// expand returns a key's value, with each ${other.key} replaced by that key's.
// The limits stop keys that refer to each other.
func expand(spring *properties.Properties, key string, depth int) (string, error) {
	const maxDepth, maxLength = 8, 4096
	text, found := spring.Get(key)
	if !found || depth > maxDepth {
		return "", fmt.Errorf("refers to ${%s}, which the file gives no value; write the value out", key)
	}
	var err error
	text = reference.ReplaceAllStringFunc(strings.TrimSpace(text), func(match string) (expanded string) {
		if err != nil {
			return ""
		}
		expanded, err = expand(spring, match[len("${"):len(match)-len("}")], depth+1)
		return expanded
	})
	if err != nil {
		return "", err
	}
	if len(text) > maxLength {
		return "", fmt.Errorf("is longer than %d bytes", maxLength)
	}
	return text, nil
}
