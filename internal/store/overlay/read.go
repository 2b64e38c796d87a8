package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/table"
)

// The columns that hold values. Those of subjects have the subjects' names.
const (
	taxGroup = "tax_group"
	geoCode  = "geo_code"
)

var (
	subjects = []string{table.ItemRule, table.MerchandiseGroupRule, table.StoreRule, table.PostalCodeRule}
	// valueColumn says what the rules for each subject give.
	valueColumn = map[string]string{
		table.ItemRule:             taxGroup,
		table.MerchandiseGroupRule: taxGroup,
		table.StoreRule:            geoCode,
		table.PostalCodeRule:       geoCode,
	}

	// threeColumns is the header of a file that names the subject in each row.
	threeColumns = []string{"type", "key", "value"}

	format = sheet.Format{
		Columns: map[string][]string{
			table.ItemRule:             {"item id", "item no", "item number", "item code", "sku"},
			table.MerchandiseGroupRule: {"merchandise group id", "merch group", "merch group id", "merchandise hierarchy"},
			table.StoreRule:            {"store id", "store no", "store number", "retail store", "retail store id"},
			table.PostalCodeRule:       {"postcode", "zip", "zip code"},
			taxGroup:                   {"tax group id"},
			geoCode:                    {"geo code id"},
			"type":                     {"rule type", "subject"},
			"key":                      nil,
			"value":                    nil,
		},
		Headers: [][]string{
			{table.ItemRule, taxGroup},
			{table.MerchandiseGroupRule, taxGroup},
			{table.StoreRule, geoCode},
			{table.PostalCodeRule, geoCode},
			threeColumns,
		},
		MaxSize: 64 << 20,
	}

	// wholeNumber allows 100.00, but not 1.000, which may be a thousand.
	wholeNumber = regexp.MustCompile(`^0*(\d{1,9})([.,]00?)?$`)
)

const (
	mostErrors = 20
	longestKey = 250 // bytes
	asText     = "format the column as text, enter the values again and save"
)

// File is the rules of a CSV file.
type File struct {
	Rules    []OverlayRule
	Warnings []*sheet.Error

	sheet  *sheet.Sheet
	places map[cell]place // by each rule's target
	faults []error
}

// cell is a text in a column of the file.
type cell struct{ column, text string }

// targetOf returns what a rule is for: its subject and key.
func targetOf(r OverlayRule) cell { return cell{r.Subject, r.Key} }

// place is where a rule first comes, and the value that it has there.
type place struct {
	line  int
	value string
}

// Read reads a file. The error has a line for each fault.
func Read(path string) (*File, error) {
	s, err := sheet.Read(path, format)
	if err != nil {
		return nil, err
	}
	f := &File{sheet: s, places: map[cell]place{}, Warnings: []*sheet.Error{}}
	for _, row := range s.Rows {
		if err := f.add(row); err != nil {
			f.fail(s.Errorf(row.Line, "%v", err))
		}
		if f.hasTooManyFaults() {
			break
		}
	}
	return f, errors.Join(f.faults...)
}

// fail notes a fault. After mostErrors of them it notes only that there are more.
func (f *File) fail(fault error) {
	switch {
	case len(f.faults) < mostErrors:
		f.faults = append(f.faults, fault)
	case len(f.faults) == mostErrors:
		f.faults = append(f.faults, f.sheet.Errorf(0, "there are more errors; mend these and load it again"))
	}
}

func (f *File) hasTooManyFaults() bool { return len(f.faults) > mostErrors }

func (f *File) warn(line int, format string, args ...any) {
	f.Warnings = append(f.Warnings, f.sheet.Errorf(line, format, args...))
}

// add adds the rule of one row, unless an earlier row has the same rule.
func (f *File) add(row sheet.Row) error {
	read := f.bySubject
	if f.sheet.Has(threeColumns...) {
		read = f.byType
	}
	r, err := read(row)
	if err != nil {
		return err
	}
	if r == (OverlayRule{}) {
		f.warn(row.Line, "the row has text only in columns that dimp does not read; if it is a rule, check the headings")
		return nil
	}
	r, err = tidy(r)
	if err != nil {
		return err
	}
	first, seen := f.places[targetOf(r)]
	if !seen {
		f.places[targetOf(r)] = place{row.Line, r.Value}
		f.Rules = append(f.Rules, r)
		return nil
	}
	if first.value != r.Value {
		return fmt.Errorf("%s %q has the %s %q here and %q on line %d; delete one of the rows",
			r.Subject, r.Key, valueColumn[r.Subject], r.Value, first.value, first.line)
	}
	return nil
}

// byType reads a row of the form type,key,value.
func (f *File) byType(row sheet.Row) (OverlayRule, error) {
	typ := f.sheet.Cell(row, "type")
	r := OverlayRule{Subject: format.Column(typ), Key: f.sheet.Cell(row, "key"), Value: f.sheet.Cell(row, "value")}
	if !slices.Contains(subjects, r.Subject) && typ+r.Key+r.Value != "" {
		return r, fmt.Errorf("the type is %.40q; it must be one of %s", typ, strings.Join(subjects, ", "))
	}
	return r, nil
}

// bySubject reads a row of the form that has a column for each subject.
func (f *File) bySubject(row sheet.Row) (OverlayRule, error) {
	var r OverlayRule
	for _, subject := range subjects {
		key := f.sheet.Cell(row, subject)
		if key == "" {
			continue
		}
		if r.Subject != "" {
			return r, fmt.Errorf("the row fills both %s and %s; a rule has one subject, so clear one or rename its column",
				r.Subject, subject)
		}
		r = OverlayRule{Subject: subject, Key: key, Value: f.sheet.Cell(row, valueColumn[subject])}
	}
	// No value may stand in a column that is not the subject's.
	for _, column := range []string{taxGroup, geoCode} {
		if f.sheet.Cell(row, column) == "" || column == valueColumn[r.Subject] {
			continue
		}
		if r.Subject == "" {
			return r, fmt.Errorf("the row has a %s but no subject; fill one of %s", column, strings.Join(subjects, ", "))
		}
		return r, fmt.Errorf("a rule for %s %.40q gives a %s, not a %s; move or clear that cell",
			r.Subject, r.Key, valueColumn[r.Subject], column)
	}
	return r, nil
}

// tidy checks a rule, and spells it as it is stored.
func tidy(r OverlayRule) (OverlayRule, error) {
	for _, c := range []cell{targetOf(r), {valueColumn[r.Subject], r.Value}} {
		switch {
		case c.text == "":
			return r, fmt.Errorf("the row with %.40q has no %s; fill it in or delete the row", cmp.Or(r.Key, r.Value, r.Subject), c.column)
		case len(c.text) > longestKey:
			return r, fmt.Errorf("the %s has %d bytes; shorten it to %d", c.column, len(c.text), longestKey)
		case sheet.Failed(c.text):
			return r, fmt.Errorf("the %s is %s; mend the cell's formula and save", c.column, c.text)
		case sheet.Rounded(c.text):
			return r, fmt.Errorf("the %s %q is a number that a spreadsheet has rounded; %s", c.column, c.text, asText)
		}
	}
	if r.Subject == table.StoreRule {
		r.Key = dto.StoreID(r.Key)
	}
	if valueColumn[r.Subject] == taxGroup {
		number := wholeNumber.FindStringSubmatch(r.Value)
		if number == nil {
			return r, fmt.Errorf("the %s is %.40q; write the group's ID, in at most 9 digits and nothing else", taxGroup, r.Value)
		}
		r.Value = number[1]
	}
	return r, nil
}
