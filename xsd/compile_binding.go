//go:build !nobinding

package xsd

import libxsd "github.com/lestrrat-go/libxml2/xsd"

type compiledSchema = libxsd.Schema

func parseAndCompile(source []byte, uri string) (*compiledSchema, error) {
	return libxsd.Parse(source, libxsd.WithURI(uri))
}
