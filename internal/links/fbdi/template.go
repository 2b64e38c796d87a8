package fbdi

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed journal.yaml
var journalTemplate []byte

// template is one of the ERP's imports: its file's columns, and its job.
type template struct {
	Name, Package, Job string
	Parameters         []parameter
	Count              int
	Columns            []column
	OneOf              [][]string `yaml:"one_of"`
	Balance            struct {
		By    []string
		Sides [][2]string
	}
}

type parameter struct{ Name, Column, Default string }

// column stands for several numbered ones if it has From and To.
type column struct {
	Name, Type, Default string
	Size, From, To      int
	Required            bool
}

// readYAML reads a file or, with no path, the built-in content.
func readYAML(path string, content []byte, into any) (err error) {
	if path != "" {
		if content, err = os.ReadFile(path); err != nil {
			return err
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s holds a second document; remove the line ---", path)
	}
	return nil
}

var plainName = regexp.MustCompile(`^\w[\w-]*$`)

func readTemplate(path string) (*template, error) {
	t := &template{}
	if err := readYAML(path, journalTemplate, t); err != nil {
		return nil, err
	}
	if !plainName.MatchString(t.Name) || t.Package == "" || t.Job == "" || len(t.Columns) == 0 {
		return nil, fmt.Errorf("%s needs a name of letters and digits, a package, a job and columns", path)
	}
	listed := t.Columns
	t.Columns = nil
	for _, c := range listed {
		if !slices.Contains([]string{"", "text", "code", "id", "number", "date"}, c.Type) {
			return nil, fmt.Errorf("%s: the type of %s must be text, code, id, number or date", path, c.Name)
		} else if c.From > c.To || c.To > mostColumns {
			return nil, fmt.Errorf("%s: %s cannot run from %d to %d", path, c.Name, c.From, c.To)
		}
		for n, stem := c.From, c.Name; n <= c.To; n++ {
			if c.To > 0 {
				c.Name = stem + strconv.Itoa(n)
			}
			if c.Name == "" || t.index(c.Name) >= 0 {
				return nil, fmt.Errorf("%s: column %d, %q, needs a name of its own", path, len(t.Columns)+1, c.Name)
			}
			t.Columns = append(t.Columns, c)
		}
	}
	named := slices.Concat(slices.Concat(t.OneOf...), t.Balance.By)
	for _, p := range t.Parameters {
		if p.Column != "" {
			named = append(named, p.Column)
		}
	}
	for _, sides := range t.Balance.Sides {
		for _, name := range sides {
			if i := t.index(name); i < 0 || t.Columns[i].Type != "number" {
				return nil, fmt.Errorf("%s: the side %s must be a column of type number", path, name)
			}
		}
	}
	if i := slices.Index(t.indexes(named), -1); i >= 0 {
		return nil, fmt.Errorf("%s: %s is not among the columns", path, named[i])
	}
	return t, nil
}

func (t *template) index(name string) int {
	return slices.IndexFunc(t.Columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *template) indexes(names []string) (places []int) {
	for _, name := range names {
		places = append(places, t.index(name))
	}
	return places
}
