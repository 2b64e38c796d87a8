//go:build nobinding

package xsd

// ValidWhole is libxml2's verdict on a document that it reads whole.
func (s *Schema) ValidWhole(text string) (bool, error) { return s.compiled.validWhole(text) }
