//go:build !nobinding

package xsd

import "github.com/lestrrat-go/libxml2"

// ValidWhole is lestrrat-go/libxml2's verdict on a document.
func (s *Schema) ValidWhole(text string) (bool, error) {
	document, err := libxml2.ParseString(text)
	if err != nil {
		return false, err
	}
	defer document.Free()
	return s.compiled.Validate(document) == nil, nil
}
