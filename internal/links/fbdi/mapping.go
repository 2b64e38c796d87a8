package fbdi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

const maxColumns = 2000

// mapping is the file fbdi_mapping. It says where a source has the template's columns,
// and how the source writes its values. The keys of its maps are the template's columns.
type mapping struct {
	sheet.Mapping `yaml:",inline"`
	DateFormats   map[string]string `yaml:"date_formats"`
}

// field is a template's column, and where its values come from.
type field struct {
	column
	heading     string   // "" if it is not read from the source
	dateFormat  string   // as the mapping spells it
	dateLayouts []string // as package time does
	// parameter, if set, is the only value that the import job will select.
	parameter string
}

// layout is a template, a mapping and the settings put together.
type layout struct {
	*template
	fields      []field // one for each of the template's columns
	format      sheet.Format
	decimalMark string
	lineEnd     string
	// laidOut reads a file that has the template's columns in their order, and no header.
	laidOut *layout
}

func newLayout(v Config) (*layout, error) {
	l, err := newHeadedLayout(v)
	if err != nil {
		return nil, err
	}
	v.Mapping = ""
	l.laidOut, err = newHeadedLayout(v)
	if err != nil {
		return nil, err
	}
	l.laidOut.format = sheet.Format{Least: min(l.Count, leastLaidOut)}
	for _, c := range l.Columns {
		l.laidOut.format.Order = append(l.laidOut.format.Order, c.Name)
	}
	l.laidOut.format.Order = append(l.laidOut.format.Order, endMark)
	return l, nil
}

func newHeadedLayout(v Config) (*layout, error) {
	t, err := readTemplate(v.Template)
	if err != nil {
		return nil, err
	}
	t.Count = cmp.Or(v.Columns, t.Count, len(t.Columns))
	if t.Count < 1 || t.Count > maxColumns {
		return nil, fmt.Errorf("fbdi_columns must be from 1 to %d", maxColumns)
	}
	l := &layout{template: t, lineEnd: "\n"}
	if v.End {
		l.lineEnd = "," + endMark + "\n"
	}
	for _, c := range t.Columns {
		l.fields = append(l.fields, field{column: c, heading: c.Name})
	}
	var m mapping
	if err := sheet.ReadYAML(v.Mapping, nil, &m); err != nil {
		return nil, err
	}
	if err := l.applyMapping(m); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Mapping, err)
	}
	if err := l.setParameters(v.Parameters); err != nil {
		return nil, fmt.Errorf("fbdi_parameters: %w", err)
	}
	l.setFormat(m)
	return l, nil
}

func (l *layout) applyMapping(m mapping) error {
	if err := m.Check(); err != nil {
		return err
	}
	l.decimalMark = m.DecimalMark

	sourced := map[int]bool{} // a column has a heading or a constant, and never both
	headings, err := l.byPosition(m.Columns, sourced)
	if err != nil {
		return err
	}
	constants, err := l.byPosition(m.Constants, sourced)
	if err != nil {
		return err
	}
	dateFormats, err := l.byPosition(m.DateFormats, map[int]bool{})
	if err != nil {
		return err
	}

	for i := range l.fields {
		f := &l.fields[i]
		f.heading = cmp.Or(headings[i], f.heading)
		if constants[i] != "" {
			f.heading = ""
			f.Default = constants[i]
		}
		f.dateFormat = cmp.Or(dateFormats[i], m.DateFormat)
		f.dateLayouts, err = sheet.DateLayouts(f.dateFormat)
		if err != nil {
			return err
		}
		if f.Default != "" {
			f.Default, err = f.read(f.Default, l.decimalMark)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// byPosition checks one of a mapping's maps, and returns its values by the positions of their
// columns. It refuses a column that is in seen, and adds the others to that.
func (l *layout) byPosition(byName map[string]string, seen map[int]bool) (map[int]string, error) {
	return sheet.ByPosition(byName, l.index, l.Name, seen)
}

// setParameters applies fbdi_parameters to the import job's parameters.
func (l *layout) setParameters(values map[string]string) error {
	var names []string
	for _, p := range l.Parameters {
		names = append(names, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
		}
		if err := l.setParameter(&l.Parameters[i], values[name]); err != nil {
			return err
		}
	}
	return nil
}

// setParameter fixes a parameter's value. The import job selects lines by the parameter's
// column, so from then on each line must have that value there, and gets it by default.
func (l *layout) setParameter(p *parameter, value string) error {
	p.Default = value
	if value == null {
		p.Column = ""
	}
	if p.Column == "" || value == "" {
		return nil
	}
	f := &l.fields[l.index(p.Column)]
	spelled, err := f.read(value, ".")
	if err != nil {
		return err
	}
	f.parameter = spelled
	f.Default = cmp.Or(f.Default, spelled)
	return nil
}

// setFormat says which headings a source may have, and which it must. It must have each
// that the mapping names, and that of each column that is required and has no default.
func (l *layout) setFormat(m mapping) {
	l.format = sheet.Format{Columns: map[string][]string{}, Strict: true}
	for _, heading := range m.Ignore {
		l.allowHeading(heading)
	}
	// A heading that the mapping uses or ignores is not also read as the template's column of that name.
	claimed := sheet.Format{Columns: maps.Clone(l.format.Columns)}
	isMapped := map[int]bool{}
	for name, heading := range m.Columns {
		claimed.Columns[heading] = nil
		isMapped[l.index(name)] = true
	}

	var needed []string
	var anyOne [][]string
	for i := range l.fields {
		f := &l.fields[i]
		if !isMapped[i] && claimed.Column(f.heading) != "" {
			f.heading = ""
		}
		if f.heading == "" {
			continue
		}
		f.heading = l.allowHeading(f.heading)
		anyOne = append(anyOne, []string{f.heading})
		isNeeded := isMapped[i] || (f.Required && f.Default == "")
		if isNeeded && !slices.Contains(needed, f.heading) {
			needed = append(needed, f.heading)
		}
	}
	if needed == nil { // then any row with one known heading is the header
		l.format.Headers = anyOne
	} else {
		l.format.Headers = [][]string{needed}
	}
}

// allowHeading lets a source have a heading. It returns the spelling under which the heading was first allowed.
func (l *layout) allowHeading(heading string) string {
	if known := l.format.Column(heading); known != "" {
		return known
	}
	l.format.Columns[heading] = nil
	return heading
}
