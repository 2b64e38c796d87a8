//go:build nobinding

package xsd

// lestrrat-go/libxml2 does not build against libxml2 2.15. Under the tag nobinding, this file takes its place.

/*
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <stdlib.h>
*/
import "C"

import (
	"errors"
	"unsafe"
)

type compiledSchema struct{ schema C.xmlSchemaPtr }

func (s *compiledSchema) Pointer() uintptr { return uintptr(unsafe.Pointer(s.schema)) }

func readDocument(source []byte, uri string) C.xmlDocPtr {
	name := C.CString(uri)
	defer C.free(unsafe.Pointer(name))
	return C.xmlReadMemory(pointerTo(source), C.int(len(source)), name, nil, C.XML_PARSE_NONET)
}

func parseAndCompile(source []byte, uri string) (*compiledSchema, error) {
	document := readDocument(source, uri) // the schema needs it for as long as it lives
	if document == nil {
		return nil, errors.New("it is not well-formed XML")
	}
	parser := C.xmlSchemaNewDocParserCtxt(document)
	defer C.xmlSchemaFreeParserCtxt(parser)
	schema := C.xmlSchemaParse(parser)
	if schema == nil {
		C.xmlFreeDoc(document)
		return nil, errors.New("it is not a valid schema")
	}
	return &compiledSchema{schema}, nil
}

// validWhole validates a document without the bridge. It is the tests' second opinion, and is here since they cannot use cgo.
func (s *compiledSchema) validWhole(text string) (bool, error) {
	document := readDocument([]byte(text), "")
	if document == nil {
		return false, errors.New("it is not well-formed XML")
	}
	defer C.xmlFreeDoc(document)
	validator := C.xmlSchemaNewValidCtxt(s.schema)
	defer C.xmlSchemaFreeValidCtxt(validator)
	return C.xmlSchemaValidateDoc(validator, document) == 0, nil
}
