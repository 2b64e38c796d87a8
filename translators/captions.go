package translators

import (
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
)

// languages are those that the schemas let a feed name.
var languages = strings.Fields("de el en es fr hr hu it ja ko nl pl pt ru sv tr zh")

// locale maps the Language and Country attributes to one locale, such as en or en_US.
func (x node) locale(f *dto.Text) { x.localeIn("@Language", "@Country", f) }

// localeIn is locale for attributes with other names.
func (x node) localeIn(languageName, countryName string, f *dto.Text) {
	if x.writing {
		language, country, hasCountry := strings.Cut(f.Value, "_")
		// The schemas refuse any other language. It came from the locale setting, so it is
		// left out, and whoever reads the file must have the same setting.
		if slices.Contains(languages, language) {
			x.put(languageName, language)
		}
		if hasCountry {
			x.put(countryName, country)
		}
		return
	}
	locale, _ := x.take(languageName)
	if locale == "" {
		locale = x.Locale
	}
	country, _ := x.take(countryName)
	if country != "" {
		language, _, _ := strings.Cut(locale, "_")
		locale = language + "_" + strings.ToUpper(country)
	}
	*f = dto.Of(locale)
}

// captionIn returns the caption of a locale, adding it if need be.
func captionIn(captions *[]dto.Caption, locale dto.Text) *dto.Caption {
	i := slices.IndexFunc(*captions, func(c dto.Caption) bool { return c.Locale == locale })
	if i >= 0 {
		return &(*captions)[i]
	}
	c := grow(captions)
	c.Locale = locale
	return c
}

// captionOf returns the caption in the element's own locale.
func (x node) captionOf(captions *[]dto.Caption) *dto.Caption {
	var locale dto.Text
	x.locale(&locale)
	return captionIn(captions, locale)
}

// localized maps a child that is repeated for each locale, with a Name and a Description. Call it
// after plainName and plainDescription, so that it overrides what they read.
func (x node) localized(name string, captions *[]dto.Caption) {
	x.captions(name, "@Name", "@Description", captions)
}

// captions is localized for a child whose name and description are in other fields.
func (x node) captions(childName, nameField, descriptionField string, captions *[]dto.Caption) {
	describe := func(x node, c *dto.Caption) {
		x.text(nameField, &c.Name)
		x.text(descriptionField, &c.Description)
	}
	if x.writing {
		list(x, childName, captions, func(x node, c *dto.Caption) {
			describe(x, c)
			x.locale(&c.Locale)
		})
		return
	}
	for child := range x.children(childName) {
		describe(child, child.captionOf(captions))
	}
}

// plainName reads the older form of a name, in which it is a child's text.
func (x node) plainName(name string, captions *[]dto.Caption) {
	for child := range x.children(name) {
		child.text(".", &child.captionOf(captions).Name)
	}
}

// plainDescription is plainName for a description.
func (x node) plainDescription(name string, captions *[]dto.Caption) {
	for child := range x.children(name) {
		child.text(".", &child.captionOf(captions).Description)
	}
}

// localizedElse is localized for an element that may have its name and description in attributes
// instead, as older feeds do. Those count only if there is no localized child. Pass "" for an
// attribute that the element does not have.
func (x node) localizedElse(child, name, description string, captions *[]dto.Caption) {
	x.localized(child, captions)
	if x.writing {
		return
	}
	plain := dto.Caption{Locale: dto.Of(x.Locale)}
	if name != "" {
		x.text(name, &plain.Name)
	}
	if description != "" {
		x.text(description, &plain.Description)
	}
	sent := plain != dto.Caption{Locale: plain.Locale}
	if sent && *captions == nil {
		*captions = []dto.Caption{plain}
	}
}
