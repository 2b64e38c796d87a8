package xsd

// Field is an attribute or an element's text, as a schema declares it.
type Field struct {
	Builtin string
	Choices []string
}

// Fields returns every field by its path, such as ItemImport/Item/@ID.
func (s *Schema) Fields() map[string]Field {
	fields := map[string]Field{}
	var walk func(path string, c *content)
	walk = func(path string, c *content) {
		if c.value != nil {
			fields[path] = Field{c.value.builtin, c.value.choices}
		}
		for _, d := range c.attributes {
			walk(path+"/@"+d.name, d.content)
		}
		for _, d := range c.children {
			walk(path+"/"+d.name, d.content)
		}
	}
	walk(s.names[0].name, s.names[0].content)
	return fields
}
