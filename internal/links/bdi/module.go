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
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/links"
)

// The types of a data set.
const Full, Partial = "FULL", "PARTIAL"

// Module is an interface module: a family of tables, and the SQL that fills and empties them.
type Module struct {
	Name         string      `yaml:"-"`
	Description  string      `yaml:"description"`
	Source       string      `yaml:"source"`
	Type         string      `yaml:"type"`
	Destinations []string    `yaml:"destinations"`
	Interfaces   []Interface `yaml:"interfaces"`

	// Import, if set, is called in place of the importer's SQL, and gives the set its status.
	Import func(context.Context, pgx.Tx, *Set) error `yaml:"-"`
	// ReadFile, if set, reads a file for the first interface: the action, and then its columns.
	ReadFile func(name string, from io.Reader, each func(cells []string) error) error `yaml:"-"`

	extractSQL, importSQL string
}

// Interface is one table. Each column is a name, a space and a type.
type Interface struct {
	Name    string   `yaml:"name"`
	Columns []string `yaml:"columns"`
}

var (
	wordForm   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,99}$`)
	columnForm = regexp.MustCompile(`^[a-z][a-z0-9_]{0,49} +[a-z][a-z0-9 ]*(\([0-9, ]+\))?(\[\])?$`)
	nameForm   = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
)

func decodeYAML[T Module | Flow](text []byte, to *T) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(to); !errors.Is(err, io.EOF) {
		return err
	}
	return errors.New("it is empty")
}

// ReadModule reads a folder with module.yaml and extract.sql, import.sql or both.
func ReadModule(dir fs.FS, folder string) (*Module, error) {
	m := &Module{Name: path.Base(folder)}
	definition, err := fs.ReadFile(dir, folder+"/module.yaml")
	if err == nil {
		err = decodeYAML(definition, m)
	}
	for name, sql := range map[string]*string{"extract.sql": &m.extractSQL, "import.sql": &m.importSQL} {
		text, missing := fs.ReadFile(dir, folder+"/"+name)
		if *sql, _, _ = transform.String(unicode.BOMOverride(transform.Nop), string(text)); !errors.Is(missing, fs.ErrNotExist) {
			err = errors.Join(err, missing)
		}
	}
	if err = cmp.Or(err, m.complete()); err != nil {
		return nil, fmt.Errorf("%s/module.yaml: %w", folder, err)
	}
	return m, nil
}

func (m *Module) complete() error {
	m.Description, m.Source, m.Type = cmp.Or(m.Description, m.Name), strings.ToUpper(cmp.Or(m.Source, Self)), strings.ToUpper(cmp.Or(m.Type, Full))
	for i := range m.Destinations {
		m.Destinations[i] = strings.ToUpper(m.Destinations[i])
	}
	switch {
	case !wordForm.MatchString(m.Name) || !wordForm.MatchString(m.Source):
		return errors.New("its folder's name and its source must be of letters, digits and _")
	case m.Type != Full && m.Type != Partial:
		return fmt.Errorf("its type is %q; it must be FULL or PARTIAL", m.Type)
	case len(m.Interfaces) == 0 || m.extractSQL+m.importSQL == "":
		return errors.New("it needs interfaces, and extract.sql or import.sql beside it")
	}
	for n := range m.Interfaces {
		i := &m.Interfaces[n]
		if i.Name = strings.ToLower(i.Name); !nameForm.MatchString(i.Name) || len(i.Columns) == 0 {
			return fmt.Errorf("the interface %q needs columns, and a name of letters, digits and _", i.Name)
		}
		for c, column := range i.Columns {
			if i.Columns[c] = strings.ToLower(column); !columnForm.MatchString(i.Columns[c]) {
				return fmt.Errorf(`the column %q of %s must be a name and a type, such as "cost numeric(15,2)", in quotation marks if it has a comma`, column, i.Name)
			}
		}
	}
	return nil
}

const actionColumn = "bdi_dataset_action"

// carried returns the names of the columns that travel.
func (i Interface) carried() []string {
	names := []string{actionColumn}
	for _, column := range i.Columns {
		names = append(names, strings.Fields(column)[0])
	}
	return names
}

func (i Interface) table(side string) string { return "bdi." + i.Name + "_" + side }

func quoted(columns []string) string { return `"` + strings.Join(columns, `", "`) + `"` }

// Prepare makes a side's interface tables, or adds the columns that they lack.
func (l *Link) Prepare(ctx context.Context, m *Module, side string) error {
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		err := links.Lock(ctx, tx, "bdi tables")
		for _, i := range m.Interfaces {
			var have []string
			var owner string
			if err != nil {
				return err
			} else if err := tx.QueryRow(ctx, `select array(select attname::text from pg_attribute where attrelid = to_regclass($1)),
				coalesce(obj_description(to_regclass($1), 'pg_class'), $2)`, i.table(side), m.Name).Scan(&have, &owner); err != nil {
				return err
			} else if owner != m.Name {
				return fmt.Errorf("%s and %s both have an interface named %s; rename one", owner, m.Name, i.Name)
			}
			sql := ""
			if len(have) == 0 {
				sql = fmt.Sprintf(`create table %s (bdi_seq_id bigserial %s, bdi_app_name text default current_setting('bdi.app_name', true),
					bdi_dataset_type text default current_setting('bdi.dataset_type', true), %s text); comment on table %[1]s is '%[4]s';`,
					i.table(side), map[string]string{Out: "primary key"}[side], actionColumn, m.Name)
			}
			for _, column := range i.Columns {
				if name, typ, _ := strings.Cut(column, " "); !slices.Contains(have, name) {
					sql += fmt.Sprintf("alter table %s add %q %s;", i.table(side), name, typ)
				}
			}
			_, err = tx.Exec(ctx, sql)
		}
		return err
	})
}

// SetVariables lets a transaction's SQL read each as current_setting('bdi.NAME').
func SetVariables(ctx context.Context, tx pgx.Tx, variables map[string]string) error {
	_, err := tx.Exec(ctx, "select set_config('bdi.' || key, value, true) from jsonb_each_text($1)", variables)
	return err
}

// runSQL runs the retailer's statements inside a DO, where they cannot commit.
func runSQL(ctx context.Context, tx pgx.Tx, name, sql string) error {
	_, err := tx.Exec(ctx, "select set_config('dimp.sql', $1, true), set_config('search_path', 'bdi, ' || current_setting('search_path'), true)", sql)
	if err == nil {
		_, err = tx.Exec(ctx, "do $$ begin execute current_setting('dimp.sql'); end $$")
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if before := []rune(sql); refusal.InternalQuery == sql && int(refusal.InternalPosition) <= len(before) {
			name += fmt.Sprint(", line ", 1+strings.Count(string(before[:refusal.InternalPosition]), "\n"))
		}
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

// RunImporter runs the module's import.sql.
func (m *Module) RunImporter(ctx context.Context, tx pgx.Tx) error {
	return runSQL(ctx, tx, m.Name+"/import.sql", m.importSQL)
}
