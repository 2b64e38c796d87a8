package xsd

/*
#cgo pkg-config: libxml-2.0
#cgo CFLAGS: -Wno-deprecated-declarations
#include <libxml/parser.h>
#include "bridge.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"runtime"
	"strings"
	"unsafe"

	libxsd "github.com/lestrrat-go/libxml2/xsd"
)

// libxml2 must be set up once before several threads use it.
func init() { C.xmlInitParser() }

// LibraryVersion is the version of libxml2 that dimp was built against.
const LibraryVersion = C.LIBXML_DOTTED_VERSION

const (
	eventStart            = C.EVENT_START
	eventAttribute        = C.EVENT_ATTRIBUTE
	eventEnd              = C.EVENT_END
	eventUnknownElement   = C.EVENT_UNKNOWN_ELEMENT
	eventUnknownAttribute = C.EVENT_UNKNOWN_ATTRIBUTE
	eventStrayText        = C.EVENT_STRAY_TEXT
	eventFault            = C.EVENT_FAULT
	eventBroken           = C.EVENT_BROKEN
	eventRefused          = C.EVENT_REFUSED
)

var refusals = map[uint16]string{
	C.REFUSED_DOCTYPE:  "the file has a DOCTYPE, which feeds may not have; remove it",
	C.REFUSED_ENCODING: `the file is saved as UTF-8, but its first line names another encoding; make that encoding="UTF-8"`,
	C.REFUSED_DEPTH:    fmt.Sprintf("elements are nested more than %d deep, which is the limit; check the extract", C.MAX_DEPTH),
	C.REFUSED_TAG: fmt.Sprintf("a tag is past the limit of %d attributes or %d KiB; check the extract",
		C.MAX_ATTRIBUTES, C.MAX_TAG_BYTES>>10),
	C.REFUSED_VALUE:     "a value is larger than the limit for a whole record; shorten it, or raise max_record_size",
	C.REFUSED_NAMES:     fmt.Sprintf("the file uses more than %d unknown names, which is the limit; check the extract", C.MAX_NAMES),
	C.REFUSED_CUT_SHORT: "the file ends before its XML does; it was cut short, so have it sent again",
	C.REFUSED_MEMORY:    "there is no memory left to read the file",
}

// event mirrors the struct in bridge.h.
type event struct {
	kind, id        uint16
	line            int32
	length, advance uint32
}

// chunk is what one piece of the file gave. Values are slices of text, so a
// field costs no allocation.
type chunk struct {
	events []event
	text   string
	err    error // set on the last chunk; io.EOF at the proper end
}

const chunkSize = 64 << 10

// parser feeds a file through the bridge.
type parser struct {
	bridge *C.bridge
	source io.Reader
	input  []byte
}

func newParser(source io.Reader, s *Schema, options Options) (*parser, error) {
	var schema uintptr
	if !options.Verbatim {
		schema = s.compiled.Pointer()
	}
	b := C.bridge_new(C.uintptr_t(schema), C.int(len(s.names)), C.size_t(options.MaxRecordSize))
	if b == nil {
		return nil, errors.New(refusals[C.REFUSED_MEMORY])
	}
	if s.namespace != "" {
		C.bridge_qualify(b, (*C.char)(unsafe.Pointer(unsafe.StringData(s.namespace))), C.int(len(s.namespace)))
	}
	for id, d := range s.names {
		c := d.content
		outline := C.name{
			first_attribute: C.int(c.firstAttribute), attributes: C.int(len(c.attributes)),
			first_child: C.int(c.firstChild), children: C.int(len(c.children)),
		}
		if c.value != nil {
			outline.flags |= C.NAME_HAS_VALUE
			if !c.value.keepsSpace() {
				outline.flags |= C.NAME_TRIMMED
			}
		}
		if d.required {
			outline.flags |= C.NAME_REQUIRED
		} else if !s.relational {
			outline.flags |= C.NAME_REMEMBERS
		}
		C.bridge_declare(b, C.int(id), (*C.char)(unsafe.Pointer(unsafe.StringData(d.name))), C.int(len(d.name)), outline)
	}
	return &parser{bridge: b, source: source, input: make([]byte, chunkSize)}, nil
}

// next parses one more piece, reusing the space of spare for its events.
func (p *parser) next(spare []event) chunk {
	var n int
	var err error
	for n < len(p.input) && err == nil {
		var more int
		more, err = p.source.Read(p.input[n:])
		n += more
	}
	// The end is announced in a call of its own, so that the bridge can tell a
	// file that was cut short from one that is broken near its end.
	var last C.int
	if n > 0 && errors.Is(err, io.EOF) {
		p.source, err = strings.NewReader(""), nil
	} else if errors.Is(err, io.EOF) {
		last = 1
	}
	var events, text C.buffer
	C.bridge_feed(p.bridge, (*C.char)(unsafe.Pointer(&p.input[0])), C.int(n), last, &events, &text)
	return chunk{
		events: append(spare[:0], unsafe.Slice((*event)(unsafe.Pointer(events.data)), events.length/C.sizeof_event)...),
		text:   C.GoStringN(text.data, C.int(text.length)),
		err:    err,
	}
}

func (p *parser) close() { C.bridge_free(p.bridge) }

// compile has libxml2 compile sources[name]. The caller holds the lock.
func compile(sources map[string][]byte, name string) (*libxsd.Schema, error) {
	runtime.LockOSThread() // libxml2's error handler belongs to the thread
	defer runtime.UnlockOSThread()
	const base = "/dimp-schemas/"
	C.sources_begin()
	for name, content := range sources {
		C.sources_offer(C.CString(base+name), C.CBytes(content), C.int(len(content)))
	}
	schema, err := libxsd.Parse(sources[name], libxsd.WithURI((&url.URL{Path: base + name}).String()))
	cause := C.sources_end()
	defer C.free(unsafe.Pointer(cause))
	if err != nil && cause != nil {
		return nil, errors.New(strings.ReplaceAll(strings.TrimSpace(C.GoString(cause)), base, ""))
	}
	return schema, err
}
