package fbdi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dimp/dimp/internal/appliance/settings"
	"github.com/dimp/dimp/internal/sheet"
)

const mostColumns = 2000

// mapping says where a source has the template's columns, and how it writes values.
type mapping struct {
	Columns, Constants map[string]string
	Ignore             []string
	DateFormat         string            `yaml:"date_format"`
	DateFormats        map[string]string `yaml:"date_formats"`
	DecimalMark        string            `yaml:"decimal_mark"`
}

// field is a column, and where its values come from.
type field struct {
	column
	heading, dateFormat string
	dateLayouts         []string
	// parameter, if set, is the only value that the import job will select.
	parameter string
}

// layout is a template, a mapping and the settings put together.
type layout struct {
	*template
	fields      []field
	format      sheet.Format
	decimalMark string
	end         string
}

func newLayout(v settings.FBDI) (*layout, error) {
	t, err := readTemplate(v.Template)
	if err != nil {
		return nil, err
	}
	if t.Count = cmp.Or(v.Columns, t.Count, len(t.Columns)); t.Count < 1 || t.Count > mostColumns {
		return nil, fmt.Errorf("fbdi_columns must be from 1 to %d", mostColumns)
	}
	l := &layout{template: t, end: "\n"}
	if v.End {
		l.end = ",END\n"
	}
	for _, c := range t.Columns {
		l.fields = append(l.fields, field{column: c, heading: c.Name})
	}
	var m mapping
	if err := readYAML(v.Mapping, nil, &m); err != nil {
		return nil, err
	} else if err := l.apply(m); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Mapping, err)
	} else if err := l.setParameters(v.Parameters); err != nil {
		return nil, fmt.Errorf("fbdi_parameters: %w", err)
	}
	l.setFormat(m)
	return l, nil
}

func (l *layout) apply(m mapping) error {
	if l.decimalMark = m.DecimalMark; !slices.Contains([]string{"", ".", ","}, m.DecimalMark) {
		return fmt.Errorf(`decimal_mark is %q; it must be "." or ","`, m.DecimalMark)
	}
	var placed, dated []int
	each := func(pairs map[string]string, seen *[]int, set func(*field, string)) error {
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			i, value := l.index(name), strings.TrimSpace(pairs[name])
			switch {
			case i < 0:
				return fmt.Errorf("%s is not a column of %s; the template's name goes before the colon", name, l.Name)
			case slices.Contains(*seen, i):
				return fmt.Errorf("%s is given twice", name)
			case value == "" || strings.ContainsFunc(value, unicode.IsControl):
				return fmt.Errorf("%s needs a value of one line", name)
			}
			*seen = append(*seen, i)
			set(&l.fields[i], value)
		}
		return nil
	}
	err := cmp.Or(
		each(m.Columns, &placed, func(f *field, heading string) { f.heading = heading }),
		each(m.Constants, &placed, func(f *field, value string) { f.heading, f.Default = "", value }),
		each(m.DateFormats, &dated, func(f *field, format string) { f.dateFormat = format }))
	for i := 0; i < len(l.fields) && err == nil; i++ {
		f := &l.fields[i]
		f.dateFormat = cmp.Or(f.dateFormat, m.DateFormat)
		if f.dateLayouts, err = dateLayouts(f.dateFormat); err == nil && f.Default != "" {
			f.Default, err = f.read(f.Default, l.decimalMark)
		}
	}
	return err
}

func (l *layout) setParameters(values map[string]string) (err error) {
	var names []string
	for _, p := range l.Parameters {
		names = append(names, p.Name)
	}
	for name, value := range values {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
		p := &l.Parameters[i]
		if p.Default = value; p.Column != "" && value != "" && value != null {
			f := &l.fields[l.index(p.Column)]
			if f.parameter, err = f.read(value, "."); err != nil {
				return err
			}
			f.Default = cmp.Or(f.Default, f.parameter)
		} else if value == null {
			p.Column = ""
		}
	}
	return nil
}

// setFormat has the header hold each column that is mapped, or needed and has no default.
func (l *layout) setFormat(m mapping) {
	l.format = sheet.Format{Columns: map[string][]string{}, Strict: true}
	know := func(heading string) string {
		heading = cmp.Or(l.format.Column(heading), heading)
		l.format.Columns[heading] = nil
		return heading
	}
	for _, heading := range m.Ignore {
		know(heading)
	}
	taken := sheet.Format{Columns: maps.Clone(l.format.Columns)}
	for _, heading := range m.Columns {
		taken.Columns[heading] = nil
	}
	mapped := l.indexes(slices.Collect(maps.Keys(m.Columns)))
	var needed []string
	var singles [][]string
	for i := range l.fields {
		f, isMapped := &l.fields[i], slices.Contains(mapped, i)
		if f.heading == "" || !isMapped && taken.Column(f.heading) != "" {
			f.heading = ""
			continue
		}
		f.heading = know(f.heading)
		if singles = append(singles, []string{f.heading}); (isMapped || f.Required && f.Default == "") && !slices.Contains(needed, f.heading) {
			needed = append(needed, f.heading)
		}
	}
	if l.format.Headers = [][]string{needed}; needed == nil {
		l.format.Headers = singles
	}
}
