package span

import (
	"bytes"
	"io"
)

const (
	// pieceSize is the most that Next returns of bytes that are no span.
	pieceSize = 64 << 10
	// longestSpan bounds the memory of a Cutter. A longer record is always parsed.
	longestSpan = 4 << 20
)

// Kind is what a piece of a file looks like.
type Kind int

// The kinds of piece.
const (
	Other  Kind = iota
	Space       // white space at which a record may start
	Record      // a span
)

// Cutter cuts a file into pieces, which together are all of its bytes. It does
// not parse. It only looks for the tags of the records' elements.
type Cutter struct {
	source io.Reader
	names  []name

	buffer []byte
	unread []byte // the end of buffer
	err    error  // from source
}

// name is how the tags of one kind of record start.
type name struct{ start, end []byte }

// NewCutter returns one for a file whose records are elements with some names.
func NewCutter(source io.Reader, names []string) *Cutter {
	c := &Cutter{source: source, buffer: make([]byte, 0, 4*pieceSize)}
	for _, n := range names {
		c.names = append(c.names, name{[]byte("<" + n), []byte("</" + n + ">")})
	}
	return c
}

// Next returns the next piece, which is good until the next call. After the last
// it returns the source's error, which is io.EOF at the proper end.
func (c *Cutter) Next() (piece []byte, kind Kind, _ error) {
	if len(c.unread) < pieceSize {
		c.readMore()
	}
	if len(c.unread) == 0 {
		return nil, Other, c.err
	}
	ahead := c.unread[:min(len(c.unread), pieceSize)]
	if size := len(ahead) - len(bytes.TrimLeft(ahead, whiteSpace)); size > 0 {
		return c.take(size), Space, nil
	}
	n := c.recordAt(ahead)
	if n == nil {
		return c.take(c.beforeNextRecord(ahead)), Other, nil
	}
	for {
		if size := n.spanSize(c.unread); size > 0 {
			return c.take(size), Record, nil
		}
		if c.err != nil || len(c.unread) >= longestSpan {
			// Giving all of it up means that no byte is searched again.
			return c.take(len(c.unread)), Other, nil
		}
		c.readMore()
	}
}

const whiteSpace = " \n\t\r"

func (c *Cutter) take(size int) []byte {
	piece := c.unread[:size]
	c.unread = c.unread[size:]
	return piece
}

// readMore at least doubles the unread bytes, unless the source ends.
func (c *Cutter) readMore() {
	if c.err != nil {
		return
	}
	if 2*len(c.unread) > cap(c.buffer) {
		c.buffer = make([]byte, 0, 2*len(c.unread))
	}
	c.buffer = append(c.buffer[:0], c.unread...)
	for c.err == nil && len(c.buffer) < cap(c.buffer) {
		var n int
		n, c.err = c.source.Read(c.buffer[len(c.buffer):cap(c.buffer)])
		c.buffer = c.buffer[:len(c.buffer)+n]
	}
	c.unread = c.buffer
}

// recordAt returns the name of the record whose start tag text begins with, or nil.
func (c *Cutter) recordAt(text []byte) *name {
	for i := range c.names {
		rest, found := bytes.CutPrefix(text, c.names[i].start)
		if found && len(rest) > 0 && (rest[0] <= ' ' || rest[0] == '>' || rest[0] == '/') {
			return &c.names[i]
		}
	}
	return nil
}

// spanSize returns where the record ends with which text begins, or 0 if its end
// is not in text.
func (n *name) spanSize(text []byte) int {
	tagEnd := bytes.IndexByte(text, '>')
	if tagEnd < 0 {
		return 0
	}
	if text[tagEnd-1] == '/' {
		return tagEnd + 1
	}
	if end := bytes.Index(text[tagEnd:], n.end); end >= 0 {
		return tagEnd + end + len(n.end)
	}
	return 0
}

// beforeNextRecord returns how much of text comes before the next start tag of a
// record, and before the white space in front of that. It is at least 1.
func (c *Cutter) beforeNextRecord(text []byte) int {
	for at := 1; ; at++ {
		next := bytes.IndexByte(text[at:], '<')
		if next < 0 {
			return len(text)
		}
		at += next
		if c.recordAt(text[at:]) != nil {
			return len(bytes.TrimRight(text[:at], whiteSpace))
		}
	}
}
