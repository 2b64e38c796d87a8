package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/dimp"
)

// springKeys gives the setting for each key of DIMP's that dimp has a use for.
func springKeys() map[string]string {
	keys := map[string]string{
		"importdata.file.path": "inbox", "importdata.archive.path": "archive", "execute.import": "import-enabled",
		"import.scheduler.cronexpression": "import-schedule", "importdata.batchsize": "batch-size",
	}
	for _, typ := range dimp.Types() {
		name := strings.ToLower(typ)
		keys[name+".importdata.batchsize"], keys[name+"hierarchy.importdata.batchsize"] = name+"-batch-size", name+"-batch-size"
	}
	return keys
}

var reference = regexp.MustCompile(`\$\{([^}]*)\}`)

// fromSpring takes what no other source has set from a spring.properties. The
// file has many keys of other programs, so unknown ones are no error.
func (s *Settings) fromSpring() error {
	if s.spring == "" {
		return nil
	}
	content, err := os.ReadFile(s.spring)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	var all *properties.Properties
	if err == nil {
		all, err = (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(content)
	}
	if err != nil {
		return fmt.Errorf("read spring_properties: %w", err)
	}
	// The file's sizes for single types must not outweigh a batch_size set elsewhere.
	sized, keys, found := s.flags.Changed("batch-size"), springKeys(), false
	for _, key := range all.Keys() {
		f := s.flags.Lookup(keys[strings.ToLower(key)])
		if found = found || f != nil; f == nil || sized && strings.HasSuffix(f.Name, "batch-size") {
			continue
		}
		where := s.spring + ": " + key
		value, failure := expand(all, key, 0)
		if p, ok := f.Value.(*filePath); ok {
			p.base = filepath.Dir(s.spring)
		}
		switch {
		case f.Changed:
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("%s %w", where, failure))
		case value != "":
			err = errors.Join(err, fill(f, where, value))
		}
	}
	if !found {
		return fmt.Errorf("%s has none of DIMP's keys, such as importdata.file.path; check that it is the right file", s.spring)
	}
	return err
}

func expand(all *properties.Properties, key string, depth int) (_ string, err error) {
	const deepest, longest = 8, 4096
	value, ok := all.Get(key)
	if !ok || depth > deepest {
		return "", fmt.Errorf("refers to ${%s}, which the file gives no value; write the value out", key)
	}
	value = reference.ReplaceAllStringFunc(strings.TrimSpace(value), func(match string) (inner string) {
		if err == nil {
			inner, err = expand(all, match[2:len(match)-1], depth+1)
		}
		return inner
	})
	if err == nil && len(value) > longest {
		err = fmt.Errorf("is longer than %d bytes", longest)
	}
	return value, err
}
