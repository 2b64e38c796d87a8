package sheetfeed

import (
	"crypto/rand"
	"errors"
	"io"
	"sync"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/xsd"
)

// Stream is a sheet as the XML of a feed. It is made a little ahead, in a goroutine of its own.
type Stream struct {
	feed *Feed
	xml  *io.PipeReader
	done chan struct{}

	mutex sync.Mutex
	// notes has those that Complete has yet to take, in the order of their lines.
	notes []note
	// aside has the warnings that are about no record.
	aside []xsd.Problem
}

// Stream starts to read the sheet. Close the Stream.
func (f *Feed) Stream() *Stream {
	from, to := io.Pipe()
	s := &Stream{feed: f, xml: from, done: make(chan struct{})}
	s.setAside(f.header.HeaderLine, f.warnings)
	go func() {
		defer close(s.done)
		to.CloseWithError(AsFeedError(s.write(to)))
	}()
	return s
}

// AsFeedError makes a sheet's fault the error that a fault in XML would be.
func AsFeedError(err error) error {
	if fault, ok := errors.AsType[*sheet.Error](err); ok {
		return &xsd.Error{Line: fault.Line, Message: fault.Message}
	}
	return err
}

func (s *Stream) Read(to []byte) (int, error) { return s.xml.Read(to) }

// Close stops the reading, and waits until the sheet has been let go.
func (s *Stream) Close() error {
	err := s.xml.Close()
	<-s.done
	return err
}

func (s *Stream) write(to io.Writer) error {
	root, writeRecord, noteOf := "ItemImport", (*xmlWriter).writeItem, itemNote
	if s.feed.Type == dto.PricingType {
		root, writeRecord, noteOf = "PricingImport", (*xmlWriter).writePrice, priceNote
	}
	w := &xmlWriter{line: 1}
	w.start(root)
	w.attribute("FillType", string(s.feed.Method))
	w.endStart()

	const flushAt = 64 << 10
	err := s.feed.eachRow(func(r *row) error {
		if r.isNoRecord {
			s.setAside(r.line, r.warnings)
			return nil
		}
		n := noteOf(r)
		n.line, n.faults, n.warnings = r.line, r.faults, r.warnings
		if !n.isEmpty() {
			s.addNote(n)
		}
		w.goToLine(r.line)
		w.comment(r.get(origin).sentValue()) // as rejects in XML have it
		element := writeRecord(w, r)
		// A Kill And Fill skips a record whose bytes it knows. One that means more than its bytes say must never be known.
		if n.changesMeaning() {
			w.comment(rand.Text())
		}
		w.end(element)
		if len(w.xml) < flushAt {
			return nil
		}
		return w.flush(to)
	})
	if err != nil {
		return err
	}
	w.end(root)
	return w.flush(to)
}

func (s *Stream) addNote(n note) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.notes = append(s.notes, n)
}

func (s *Stream) setAside(line int, warnings []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, warning := range warnings {
		s.aside = append(s.aside, xsd.Problem{Line: line, Message: warning, Warning: true})
	}
}
