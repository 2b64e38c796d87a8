package translators

import (
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
)

// languages are those that the schemas let a feed name.
var languages = strings.Fields("de el en es fr hr hu it ja ko nl pl pt ru sv tr zh")

// locale is the Language and Country attributes.
func (x node) locale(f *dto.Text) { x.localeIn("@Language", "@Country", f) }

func (x node) localeIn(languageName, countryName string, f *dto.Text) {
	if x.writing {
		language, country, narrowed := strings.Cut(f.Value, "_")
		// Any other language came from the locale setting, and can only come that way again.
		if slices.Contains(languages, language) {
			x.put(languageName, language)
		}
		if narrowed {
			x.put(countryName, country)
		}
		return
	}
	locale, _ := x.take(languageName)
	if locale == "" {
		locale = x.Locale
	}
	if country, _ := x.take(countryName); country != "" {
		language, _, _ := strings.Cut(locale, "_")
		locale = language + "_" + strings.ToUpper(country)
	}
	*f = dto.Of(locale)
}

// captionIn returns the caption of a locale, adding it if need be.
func captionIn(captions *[]dto.Caption, locale dto.Text) *dto.Caption {
	if i := slices.IndexFunc(*captions, func(c dto.Caption) bool { return c.Locale == locale }); i >= 0 {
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

// localized is a child, repeated for each locale, with a Name and a Description.
// Read it after the plain forms, so that it wins over them.
func (x node) localized(name string, captions *[]dto.Caption) {
	x.captions(name, "@Name", "@Description", captions)
}

func (x node) captions(child, name, description string, captions *[]dto.Caption) {
	texts := func(x node, c *dto.Caption) {
		x.text(name, &c.Name)
		x.text(description, &c.Description)
	}
	if x.writing {
		list(x, child, captions, func(x node, c *dto.Caption) {
			texts(x, c)
			x.locale(&c.Locale)
		})
	}
	for child := range x.children(child) {
		texts(child, child.captionOf(captions))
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

// localizedElse is localized for an entry whose older form is in attributes,
// which count only where there is no localized child. "" names no attribute.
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
	if *captions == nil && plain != (dto.Caption{Locale: plain.Locale}) {
		*captions = []dto.Caption{plain}
	}
}
