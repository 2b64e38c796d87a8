package xsd

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/span"
)

// skipper stands between a file and the parser. It gives each record a digest, and
// keeps the known ones from the parser. Package span says why that is safe.
type skipper struct {
	parser *parser
	memory *span.Memory
	cutter *span.Cutter
	// hasher is nil until the parser has read the root, which is part of the context.
	hasher *span.Hasher

	// between is set while the parser stands between records, with nothing pending.
	between bool
	// line is where the next piece starts. It is kept up only while between is set.
	line int
	// skipped is the records that the parser has not been told of yet, packed for an event.
	skipped      []byte
	skippedBytes int
}

func newSkipper(p *parser, source io.Reader, options Options) *skipper {
	// Only a child of the root has no ancestor that could change its meaning.
	names := slices.DeleteFunc(slices.Clone(options.Records), func(path string) bool { return strings.Contains(path, "/") })
	return &skipper{parser: p, memory: options.Memory, cutter: span.NewCutter(source, names)}
}

// advance works through enough of the file for one chunk of events.
func (s *skipper) advance() error {
	const mostSkipped = 4096
	defer s.catchUp()
	for parsed := 0; parsed < chunkSize && len(s.skipped) < mostSkipped*skippedSize; {
		piece, kind, err := s.cutter.Next()
		if err != nil {
			s.catchUp()
			return s.parser.end(err)
		}
		if s.between && s.skip(piece, kind) {
			continue
		}
		parsed += len(piece)
		if !s.parse(piece, kind) {
			break
		}
	}
	return nil
}

// skip passes over a piece if it can.
func (s *skipper) skip(piece []byte, kind span.Kind) bool {
	switch kind {
	case span.Other:
		return false
	case span.Space:
		// The parser would keep it pending until the next tag.
		if bytes.Count(piece, []byte("\r")) != bytes.Count(piece, []byte("\r\n")) {
			return false // releases of libxml2 differ on whether a lone CR ends a line
		}
	case span.Record:
		if s.memory.Known == nil {
			return false
		}
		slot, known := s.memory.Known.Take(s.hasher.Sum(piece))
		if !known {
			return false
		}
		s.skipped = binary.NativeEndian.AppendUint32(s.skipped, slot)
		s.skipped = binary.NativeEndian.AppendUint32(s.skipped, uint32(s.line))
		s.skippedBytes += len(piece)
	}
	s.line += lineEnds(piece)
	return true
}

func lineEnds(text []byte) int { return bytes.Count(text, []byte("\n")) }

// catchUp tells the parser of what has been skipped.
func (s *skipper) catchUp() {
	if s.between {
		s.parser.jumpTo(s.line, s.skipped, s.skippedBytes)
	}
	s.skipped, s.skippedBytes = s.skipped[:0], 0
}

// parse gives the parser a piece, and reports whether it can take more.
func (s *skipper) parse(piece []byte, kind span.Kind) bool {
	s.catchUp()
	before, lineBefore := s.between, s.line
	place := s.parser.feed(piece)
	s.between, s.line = place.between, place.line
	if s.between && s.hasher == nil {
		s.hasher = new(span.NewHasher(slices.Concat(s.memory.Context, s.parser.context())))
	}
	isOneRecord := kind == span.Record && before && place.between && place.madeOneRecord
	if isOneRecord && place.line == lineBefore+lineEnds(piece) {
		s.parser.noteDigest(s.hasher.Sum(piece))
	}
	return !place.stopped
}

// skippedSize is that of one record in the text of an eventSkipped.
const skippedSize = 8

// skippedRecords unpacks an eventSkipped.
func (r *Reader) skippedRecords(e event, text string) *Record {
	r.skipped = Record{Kind: -1, Size: int(e.advance), Skipped: r.skipped.Skipped[:0]}
	for ; len(text) > 0; text = text[skippedSize:] {
		packed := []byte(text[:skippedSize])
		slot, line := binary.NativeEndian.Uint32(packed), binary.NativeEndian.Uint32(packed[4:])
		r.skipped.Skipped = append(r.skipped.Skipped, span.Skipped{Slot: slot, Line: int32(line)})
	}
	return &r.skipped
}
