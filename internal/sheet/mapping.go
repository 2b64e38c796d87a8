package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Mapping says where somebody else's sheet has our columns, and how it writes its
// values. The keys of its maps are our columns.
type Mapping struct {
	// Columns has the heading that each has in the sheet.
	Columns map[string]string `json:"columns,omitempty"`
	// Constants has a value for every row, in place of a heading.
	Constants map[string]string `json:"constants,omitempty"`
	// Ignore has the headings that are not wanted.
	Ignore      []string `json:"ignore,omitempty"`
	DateFormat  string   `json:"date_format,omitempty" yaml:"date_format"`
	DecimalMark string   `json:"decimal_mark,omitempty" yaml:"decimal_mark"`
}

// Check refuses a decimal mark or a date format that makes no sense.
func (m Mapping) Check() error {
	if !slices.Contains([]string{"", ".", ","}, m.DecimalMark) {
		return fmt.Errorf(`decimal_mark is %q; it must be "." or ","`, m.DecimalMark)
	}
	_, err := DateLayouts(m.DateFormat)
	return err
}

// ByPosition checks one of a mapping's maps, and returns its values by the positions of their
// columns. index gives a column's position or -1, and owner names what has the columns.
// It refuses a column that is in seen, and adds the others to that.
func ByPosition(byName map[string]string, index func(string) int, owner string, seen map[int]bool) (map[int]string, error) {
	values := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		i := index(name)
		value := strings.TrimSpace(byName[name])
		switch {
		case i < 0:
			return nil, fmt.Errorf("%s is not a column of %s; that column's name goes before the colon", name, owner)
		case seen[i]:
			return nil, fmt.Errorf("%s is given twice", name)
		case value == "" || strings.ContainsFunc(value, unicode.IsControl):
			return nil, fmt.Errorf("%s needs a value of one line", name)
		}
		seen[i] = true
		values[i] = value
	}
	return values, nil
}

// ReadYAML reads a mapping or the like from the file at a path or, if that is "", from built-in content.
func ReadYAML(path string, builtIn []byte, into any) error {
	content := builtIn
	if path != "" {
		var err error
		content, err = os.ReadFile(path)
		if err != nil {
			return err
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	var second any
	err = decoder.Decode(&second)
	if second != nil || (err != nil && !errors.Is(err, io.EOF)) {
		return fmt.Errorf("%s holds a second document; remove the line ---", path)
	}
	return nil
}
