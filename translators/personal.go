package translators

import (
	"regexp"
	"slices"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// masker finds personal data in a file that is read as some feed. The file's name has chosen
// that feed, so the file may hold anything.
type masker struct {
	feed     *Feed
	schema   *xsd.Schema
	personal []*xsd.Schema // of the personal feeds
}

func (f *Feed) newMasker() (masker, error) {
	m := masker{feed: f}
	var err error
	m.schema, err = xsd.Load(xsd.Files(), f.Root)
	if err != nil {
		return m, err
	}
	for _, feed := range feeds {
		if !feed.Type.IsPersonal() {
			continue
		}
		schema, err := xsd.Load(xsd.Files(), feed.Root)
		if err != nil {
			return m, err
		}
		m.personal = append(m.personal, schema)
	}
	return m, nil
}

// isPersonal reports whether the element or attribute with a name may hold personal data.
func (m masker) isPersonal(name string) bool {
	if m.feed.Type.IsPersonal() {
		return true
	}
	if m.schema.Knows(name) {
		return false
	}
	return isSecretName(name) || slices.ContainsFunc(m.personal, func(s *xsd.Schema) bool { return s.Knows(name) })
}

// mask hides the personal values in e and below it, or with all set, every value.
func (m masker) mask(e *xsd.Element, all bool) {
	all = all || m.isPersonal(e.Name)
	isText := func(child *xsd.Element) bool { return child.Name == "" }
	if all && (e.Text != "" || slices.ContainsFunc(e.Children, isText)) {
		e.Text = dto.Mask
		e.Children = nil // a tag amid text may be a part of the value
	}
	for i, a := range e.Attributes {
		if all || m.isPersonal(a.Name) {
			e.Attributes[i].Value = dto.Mask
		}
	}
	for _, child := range e.Children {
		m.mask(child, all)
	}
}

// xmlNames finds the names of tags and of attributes, without their prefixes, in XML that may be broken.
var xmlNames = regexp.MustCompile(`</?(?:[\w.-]+:)?([\w.-]+)|([\w.-]+)\s*=`)

// MayShow reports whether some lines of one of the feed's files are free of personal data, as far
// as their names tell. It is for XML that is too broken for Quote.
func (f *Feed) MayShow(lines string) (bool, error) {
	if f.Type.IsPersonal() {
		return false, nil
	}
	m, err := f.newMasker()
	if err != nil {
		return false, err
	}
	hasPersonalName := func(match []string) bool { return m.isPersonal(match[1] + match[2]) }
	return !slices.ContainsFunc(xmlNames.FindAllStringSubmatch(lines, -1), hasPersonalName), nil
}
