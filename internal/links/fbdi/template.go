package fbdi

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

//go:embed journal.yaml
var journalTemplate []byte

// template describes one of the ERP's imports: its file's columns, and its job. See journal.yaml.
type template struct {
	Name         string // of the files in a package
	Package, Job string // which import job to run
	Parameters   []parameter
	Count        int // how many columns a line has; releases of the ERP differ in it
	Columns      []column
	// OneOf has sets of columns. A line must fill at least one column of each set.
	OneOf   [][]string `yaml:"one_of"`
	Balance struct {
		By    []string    // the columns that tell one journal from another
		Sides [][2]string // pairs of a debit and a credit column
		// Currency, if set, is the column of the currency that the first pair is in. Other pairs are in the ledger's.
		Currency string
		// Statistical is the currency of lines that are not money, and need not balance.
		Statistical string
	}
}

// parameter is one of the import job's. If it has a Column, it takes its value from the lines.
type parameter struct{ Name, Column, Default string }

// column is one of the file's. With From and To, it stands for several that are numbered so.
type column struct {
	Name, Type, Default string
	Size, From, To      int
	Required            bool
}

// The types of a column. One with no type is text.
const (
	typeText   = "text"
	typeCode   = "code" // text that a spreadsheet may mistake for a number, such as an account
	typeID     = "id"   // digits
	typeNumber = "number"
	typeDate   = "date"
)

var plainName = regexp.MustCompile(`^\w[\w-]*$`)

// readTemplate reads a template or, if the path is "", that of the journal import.
func readTemplate(path string) (*template, error) {
	t := &template{}
	if err := sheet.ReadYAML(path, journalTemplate, t); err != nil {
		return nil, err
	}
	if !plainName.MatchString(t.Name) || t.Package == "" || t.Job == "" || len(t.Columns) == 0 {
		return nil, fmt.Errorf("%s needs a name of letters and digits, a package, a job and columns", path)
	}
	if err := t.expandColumns(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := t.checkReferences(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// expandColumns checks the columns, and replaces each numbered range by its members.
func (t *template) expandColumns() error {
	listed := t.Columns
	t.Columns = nil
	for _, c := range listed {
		if !slices.Contains([]string{"", typeText, typeCode, typeID, typeNumber, typeDate}, c.Type) {
			return fmt.Errorf("the type of %s must be text, code, id, number or date", c.Name)
		}
		if c.From > c.To || c.To > maxColumns {
			return fmt.Errorf("%s cannot run from %d to %d", c.Name, c.From, c.To)
		}
		for n := c.From; n <= c.To; n++ { // once, for a column that is no range
			member := c
			if c.To > 0 {
				member.Name += strconv.Itoa(n)
			}
			if member.Name == "" || t.index(member.Name) >= 0 {
				return fmt.Errorf("column %d, %q, needs a name of its own", len(t.Columns)+1, member.Name)
			}
			t.Columns = append(t.Columns, member)
		}
	}
	return nil
}

// checkReferences checks that each column that the template's other parts name exists.
func (t *template) checkReferences() error {
	for _, pair := range t.Balance.Sides {
		for _, name := range pair {
			i := t.index(name)
			if i < 0 || t.Columns[i].Type != typeNumber {
				return fmt.Errorf("the side %s must be a column of type number", name)
			}
		}
	}
	names := slices.Concat(t.OneOf...)
	names = append(names, t.Balance.By...)
	if t.Balance.Currency != "" {
		names = append(names, t.Balance.Currency)
	}
	for _, p := range t.Parameters {
		if p.Column != "" {
			names = append(names, p.Column)
		}
	}
	for _, name := range names {
		if t.index(name) < 0 {
			return fmt.Errorf("%s is not among the columns", name)
		}
	}
	return nil
}

// index returns the position of a column, whose name may be in any case, or -1.
func (t *template) index(name string) int {
	return slices.IndexFunc(t.Columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *template) indexes(names []string) []int {
	var positions []int
	for _, name := range names {
		positions = append(positions, t.index(name))
	}
	return positions
}
