package xsd

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dimp/dimp/internal/span"
)

// Options say how a Reader cuts a file into records.
type Options struct {
	// Records are the paths below the root, such as "PreloadData/Color", of the
	// elements that Next returns. A record inside another is not its child, and
	// comes before it.
	Records []string
	// MaxRecordSize is the most bytes of XML that one record may take.
	MaxRecordSize int
	// Private keeps the file's values out of messages.
	Private bool
	// Verbatim validates nothing, and keeps in each record what the schema does
	// not know. The records are the same as without it.
	Verbatim bool
	// Memory is for dimp's own use. With it, records get digests, and known ones are skipped.
	Memory *span.Memory

	anyRoot bool // for EachChild
	whole   bool // the root is the one record
}

// Record is one record of a file, with what is wrong in it. It is good until
// the next call of Next.
type Record struct {
	// Element is nil where the problems belong to no record.
	Element *Element
	// Kind is the position of its path in Options.Records, or -1 for an element
	// that is only a misspelling of a record's name.
	Kind int
	// Ancestors run from the root to the parent. Their children are not kept.
	Ancestors []*Element
	Size      int // in bytes of XML
	Problems  []Problem
	// These two are set only under Options.Memory. Digest is that of a record with no
	// problem, if it has one. Skipped makes this a run of records that were not parsed.
	Digest  span.Digest
	Skipped []span.Skipped

	elements []*Element // reused from record to record
	inUse    int
}

// Problem is a fault in the input, in a retailer's words.
type Problem struct {
	Line    int
	Message string
	// Warning is set where the reader skipped something and the rest is sound.
	Warning bool
	// Element, and Attribute if it is about one, locate a fault against the schema.
	Element   *Element
	Attribute string

	skipped, skippedFrom string // the names of an unknown element and of its parent
}

// Error is a fault past which the file cannot be read.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// route is a node in the tree of Options.Records.
type route struct {
	kind  int // -1 for an element that only holds records
	below map[string]*route
}

// frame is an open element.
type frame struct {
	element  *Element
	route    *route  // nil below the last record on a path
	record   *Record // the record that it is part of, if any
	isRecord bool
}

// Reader streams the records of one file, validating as it goes. libxml2 works
// ahead in a goroutine of its own.
type Reader struct {
	schema  *Schema
	options Options
	routes  *route

	chunks chan chunk
	spare  chan []event
	quit   chan struct{}
	chunk  chunk
	at     int // the next event of chunk
	err    error

	root      *Element
	open      []frame
	records   []*Record // one for each depth
	outside   Record
	skipped   Record
	ancestors []*Element
}

// NewReader reads source as far as the root's start tag. Close the Reader
// before closing source.
func NewReader(source io.Reader, schema *Schema, options Options) (*Reader, error) {
	p, err := newParser(source, schema, options)
	if err != nil {
		return nil, err
	}
	const ahead = 32
	r := &Reader{
		schema: schema, options: options, routes: newRoutes(options.Records),
		chunks: make(chan chunk, ahead), spare: make(chan []event, ahead+2), quit: make(chan struct{}),
	}
	go r.parseAhead(p)
	for r.root == nil {
		if _, err := r.step(); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// RootName returns the name of the root element of source.
func RootName(source io.Reader) (string, error) {
	_, err := NewReader(source, &Schema{}, Options{Verbatim: true})
	// To an empty schema every root is the wrong one, and the error names it.
	if wrong, ok := errors.AsType[*wrongRoot](err); ok {
		return wrong.name, nil
	}
	return "", err
}

type wrongRoot struct {
	name  string
	cause *Error
}

func (e *wrongRoot) Error() string { return e.cause.Error() }
func (e *wrongRoot) Unwrap() error { return e.cause }

func newRoutes(paths []string) *route {
	root := &route{kind: -1}
	for kind, path := range paths {
		at := root
		for name := range strings.SplitSeq(path, "/") {
			if at.below == nil {
				at.below = map[string]*route{}
			}
			if at.below[name] == nil {
				at.below[name] = &route{kind: -1}
			}
			at = at.below[name]
		}
		at.kind = kind
	}
	return root
}

func (r *Reader) parseAhead(p *parser) {
	defer close(r.chunks)
	defer p.close()
	for {
		var spare []event
		select {
		case spare = <-r.spare:
		default:
		}
		c := p.next(spare)
		last := c.err != nil || len(c.events) > 0 && c.events[len(c.events)-1].kind >= eventBroken
		select {
		case r.chunks <- c:
		case <-r.quit:
			return
		}
		if last {
			return
		}
	}
}

// Close stops the parser and frees it.
func (r *Reader) Close() {
	close(r.quit)
	for range r.chunks { // until the parser has let go of the source
	}
}

// Root returns the root element, without children.
func (r *Reader) Root() *Element { return r.root }

// Next returns the next record, or problems that belong to none. At the end of
// a whole, well-formed file it returns io.EOF.
func (r *Reader) Next() (*Record, error) {
	for r.err == nil && len(r.outside.Problems) == 0 {
		var record *Record
		record, r.err = r.step()
		if record != nil {
			return record, nil
		}
	}
	if problems := r.outside.Problems; len(problems) > 0 {
		r.outside.Problems = nil
		return &Record{Kind: -1, Problems: problems}, nil
	}
	return nil, r.err
}

// take consumes the next event of the chunk.
func (r *Reader) take() (e event, text string) {
	e = r.chunk.events[r.at]
	r.at++
	text = r.chunk.text[:e.length]
	r.chunk.text = r.chunk.text[e.length:]
	return e, text
}

// follows reports whether the next event is of a kind. A tag's attributes and
// faults are always in the same chunk as the tag.
func (r *Reader) follows(kind uint16) bool {
	return r.at < len(r.chunk.events) && r.chunk.events[r.at].kind == kind
}

// step handles one tag, and returns a record if that completes one.
func (r *Reader) step() (*Record, error) {
	for r.at == len(r.chunk.events) {
		if r.chunk.err != nil {
			return nil, r.chunk.err
		}
		select {
		case r.spare <- r.chunk.events:
		default:
		}
		r.chunk = <-r.chunks
		r.at = 0
	}
	e, text := r.take()
	line := int(e.line)
	switch e.kind {
	case eventStart:
		return nil, r.start(e)
	case eventEnd:
		return r.end(e, text)
	case eventUnknownElement:
		return r.unknownElement(e, strings.ToValidUTF8(text, ""))
	case eventStrayText:
		r.strayText(line, text)
		return nil, nil
	case eventSkipped:
		return r.skippedRecords(e, text), nil
	case eventDigest: // of an element that is no record
		return nil, nil
	case eventRefused:
		return nil, &Error{line, refusals[e.id]}
	}
	return nil, &Error{line, r.explainSyntax(int(e.id), text)}
}

// strayText handles text in an element that takes none.
func (r *Reader) strayText(line int, text string) {
	top := r.open[len(r.open)-1]
	switch {
	case !r.options.Verbatim:
		r.note(top, Problem{Line: line, Message: "there is loose text in " + top.element.Name + ", which takes none; remove it"})
	case !r.options.anyRoot:
		top.adopt(&Element{Text: text})
	}
}
