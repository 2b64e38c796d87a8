package bdi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The types of a data set.
const (
	Full    = "FULL"
	Partial = "PARTIAL"
)

func isSetType(text string) bool { return text == Full || text == Partial }

// Module is an interface module: a family of tables, and the SQL that fills and empties them.
type Module struct {
	Name         string      `yaml:"-"`
	Description  string      `yaml:"description"`
	Source       string      `yaml:"source"`
	Type         string      `yaml:"type"`
	Destinations []string    `yaml:"destinations"`
	Interfaces   []Interface `yaml:"interfaces"`

	// Import, if set, is called in place of the importer's SQL, and gives the set its outcome.
	Import func(context.Context, pgx.Tx, *Set) error `yaml:"-"`
	// CheckProblems, if set, brings the problems of Import's outcomes up to date.
	CheckProblems func(context.Context, pgx.Tx) error `yaml:"-"`
	// ReadFile, if set, reads a data file for the module's first interface. The cells
	// of each row are its action, and then the interface's columns.
	ReadFile func(name string, from io.Reader, each func(cells []string) error) error `yaml:"-"`

	extractSQL, importSQL string
	// forward, if set, is called after import.sql, and sees the same tables.
	forward func(context.Context, pgx.Tx, *Set) error
}

// Interface is one table. Each column is a name, a space and a type.
type Interface struct {
	Name    string   `yaml:"name"`
	Columns []string `yaml:"columns"`
	// Optional leaves the interface out for a receiver that does not have it.
	Optional bool `yaml:"optional"`
}

// Names and columns are put into SQL as they are, so they must have these forms.
var (
	wordForm   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,99}$`)
	columnForm = regexp.MustCompile(`^[a-z][a-z0-9_]{0,49} +[a-z][a-z0-9 ]*(\([0-9, ]+\))?(\[\])?$`)
	nameForm   = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
)

func decodeYAML[T Module | Flow](text []byte, to *T) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(to)
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	}
	return err
}

// ReadModule reads a folder with module.yaml and extract.sql, import.sql or both.
func ReadModule(dir fs.FS, folder string) (*Module, error) {
	m := &Module{Name: path.Base(folder)}
	if err := m.readFolder(dir, folder); err != nil {
		return nil, fmt.Errorf("%s/module.yaml: %w", folder, err)
	}
	return m, nil
}

func (m *Module) readFolder(dir fs.FS, folder string) error {
	definition, err := fs.ReadFile(dir, folder+"/module.yaml")
	if err != nil {
		return err
	}
	if err := decodeYAML(definition, m); err != nil {
		return err
	}
	m.extractSQL, err = readOptionalSQL(dir, folder+"/extract.sql")
	if err != nil {
		return err
	}
	m.importSQL, err = readOptionalSQL(dir, folder+"/import.sql")
	if err != nil {
		return err
	}
	return m.normalize()
}

// readOptionalSQL returns a file's text without its byte order mark, or "" if there is no such file.
func readOptionalSQL(dir fs.FS, name string) (string, error) {
	content, err := fs.ReadFile(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	sql, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return sql, err
}

// normalize fills in the defaults, settles the letter case of names, and checks the definition.
func (m *Module) normalize() error {
	m.Description = cmp.Or(m.Description, m.Name)
	m.Source = strings.ToUpper(cmp.Or(m.Source, Self))
	m.Type = strings.ToUpper(cmp.Or(m.Type, Full))
	for n, app := range m.Destinations {
		m.Destinations[n] = strings.ToUpper(app)
	}
	switch {
	case !wordForm.MatchString(m.Name) || !wordForm.MatchString(m.Source):
		return errors.New("its folder's name and its source must be of letters, digits and _")
	case !isSetType(m.Type):
		return fmt.Errorf("its type is %q; it must be FULL or PARTIAL", m.Type)
	case len(m.Interfaces) == 0 || (m.extractSQL == "" && m.importSQL == ""):
		return errors.New("it needs interfaces, and extract.sql or import.sql beside it")
	}
	for n := range m.Interfaces {
		if err := m.Interfaces[n].normalize(); err != nil {
			return err
		}
	}
	return nil
}

func (i *Interface) normalize() error {
	i.Name = strings.ToLower(i.Name)
	if !nameForm.MatchString(i.Name) || len(i.Columns) == 0 {
		return fmt.Errorf("the interface %q needs columns, and a name of letters, digits and _", i.Name)
	}
	for n, column := range i.Columns {
		i.Columns[n] = strings.ToLower(column)
		if !columnForm.MatchString(i.Columns[n]) {
			return fmt.Errorf(`the column %q of %s must be a name and a type, such as "cost numeric(15,2)", `+
				"in quotation marks if it has a comma", column, i.Name)
		}
	}
	return nil
}
