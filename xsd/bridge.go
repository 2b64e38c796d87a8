package xsd

/*
#cgo pkg-config: libxml-2.0
#cgo CFLAGS: -Wno-deprecated-declarations
#cgo noescape bridge_jump
#cgo nocallback bridge_jump
#cgo noescape bridge_note_digest
#cgo nocallback bridge_note_digest
#include <libxml/parser.h>
#include "bridge.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/dimp/dimp/internal/span"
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
	eventDigest           = C.EVENT_DIGEST
	eventSkipped          = C.EVENT_SKIPPED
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
	// skipper, if set, reads the source instead.
	skipper      *skipper
	rootChildren uint64 // how many have started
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
	p := &parser{bridge: b, source: source}
	if options.Memory != nil && !options.Verbatim && !s.relational {
		p.skipper = newSkipper(p, source, options)
	} else {
		p.input = make([]byte, chunkSize)
	}
	return p, nil
}

// next parses some more, reusing the space of spare for its events.
func (p *parser) next(spare []event) chunk {
	var err error
	if p.skipper != nil {
		err = p.skipper.advance()
	} else {
		err = p.advance()
	}
	var events, text C.buffer
	C.bridge_take(p.bridge, &events, &text)
	return chunk{
		events: append(spare[:0], unsafe.Slice((*event)(unsafe.Pointer(events.data)), events.length/C.sizeof_event)...),
		text:   C.GoStringN(text.data, C.int(text.length)),
		err:    err,
	}
}

// advance parses the source's next bytes.
func (p *parser) advance() (err error) {
	var size int
	for size < len(p.input) && err == nil {
		var more int
		more, err = p.source.Read(p.input[size:])
		size += more
	}
	p.feed(p.input[:size])
	return p.end(err)
}

// end passes on the source's error. If that is io.EOF, it tells the bridge. It does
// so in a call of its own, so that the bridge can tell a file that was cut short
// from one that is broken near its end.
func (p *parser) end(err error) error {
	if errors.Is(err, io.EOF) {
		C.bridge_feed(p.bridge, nil, 0, 1)
	}
	return err
}

// place is where the parser stands after a piece of the file; see bridge.h.
type place struct {
	line             int
	stopped, between bool
	// madeOneRecord is set if one child of the root started in the piece, and ended with it.
	madeOneRecord bool
}

// feed parses a piece of the file, and returns where the parser then stands.
func (p *parser) feed(piece []byte) (now place) {
	childrenBefore := p.rootChildren
	// The bridge checks its limits after each call, so no call may be long.
	for part := range slices.Chunk(piece, chunkSize) {
		at := C.bridge_feed(p.bridge, pointerTo(part), C.int(len(part)), 0)
		now.line = int(at.line)
		now.stopped = at.stopped != 0
		now.between = at.between != 0
		p.rootChildren = uint64(at.root_children)
		now.madeOneRecord = at.at_child_end != 0 && p.rootChildren == childrenBefore+1
	}
	return now
}

func pointerTo(bytes []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(bytes))) }

func (p *parser) context() []byte {
	context := C.bridge_context(p.bridge)
	return C.GoBytes(unsafe.Pointer(context.data), C.int(context.length))
}

func (p *parser) jumpTo(line int, skipped []byte, skippedBytes int) {
	C.bridge_jump(p.bridge, C.int(line), pointerTo(skipped), C.int(len(skipped)), C.uint32_t(min(skippedBytes, math.MaxUint32)))
}

func (p *parser) noteDigest(digest span.Digest) {
	C.bridge_note_digest(p.bridge, pointerTo(digest[:]), span.DigestSize)
}

func (p *parser) close() { C.bridge_free(p.bridge) }

// compile has libxml2 compile sources[name]. The caller holds the lock.
func compile(sources map[string][]byte, name string) (*compiledSchema, error) {
	runtime.LockOSThread() // libxml2's error handler belongs to the thread
	defer runtime.UnlockOSThread()
	const base = "/dimp-schemas/"
	C.sources_begin()
	for name, content := range sources {
		C.sources_offer(C.CString(base+name), C.CBytes(content), C.int(len(content)))
	}
	schema, err := parseAndCompile(sources[name], (&url.URL{Path: base + name}).String())
	cause := C.sources_end()
	defer C.free(unsafe.Pointer(cause))
	if err != nil && cause != nil {
		return nil, errors.New(strings.ReplaceAll(strings.TrimSpace(C.GoString(cause)), base, ""))
	}
	return schema, err
}
