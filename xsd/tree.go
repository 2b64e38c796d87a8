package xsd

import (
	"fmt"
	"strings"
)

// start opens an element, with its attributes and their faults.
func (r *Reader) start(e event) error {
	d := r.schema.names[e.id]
	var parent frame
	if len(r.open) > 0 {
		parent = r.open[len(r.open)-1]
	}
	f := r.newFrame(parent, d.name)
	f.element = f.record.newElement(d, int(e.line))
	if f.isRecord {
		f.record.Element = f.element
	}
	switch {
	case r.root == nil:
		r.root = f.element
	case f.isRecord:
	case f.record != nil:
		parent.element.Children = append(parent.element.Children, f.element)
	case f.route == nil && parent.route != nil:
		message := d.name + " in " + parent.element.Name + " is not something that dimp stores, and was skipped"
		r.note(f, Problem{Line: f.element.Line, Warning: true, Message: message})
	}
	r.open = append(r.open, f)

	r.attributes(f)
	for r.follows(eventFault) {
		fault, message := r.take()
		p := r.explainStart(f.element, parent.element, int(fault.id), r.schema.unqualified(message))
		// libxml2 now skips the rest of the parent. Where that holds records,
		// they would pass unvalidated.
		if fault.id == codeInternal || fault.id == codeChildren && parent.route != nil && parent.route.below != nil {
			return &Error{p.Line, p.Message}
		}
		r.note(f, p)
	}
	return r.grow(f, e)
}

// newFrame works out whether an element starts a record, or is part of its parent's.
func (r *Reader) newFrame(parent frame, name string) frame {
	depth := len(r.open)
	switch {
	case depth == 0 && r.options.whole:
		return frame{record: r.newRecord(0, 0), isRecord: true}
	case depth == 0:
		return frame{route: r.routes}
	}
	f := frame{record: parent.record}
	if parent.route != nil {
		f.route = parent.route.below[name]
	}
	if f.route != nil && f.route.kind >= 0 {
		f.isRecord = true
		f.record = r.newRecord(depth, f.route.kind)
	}
	return f
}

func (r *Reader) attributes(f frame) {
	for r.follows(eventAttribute) || r.follows(eventUnknownAttribute) {
		a, text := r.take()
		var name string
		switch {
		case a.kind == eventAttribute:
			name = r.schema.names[a.id].name
		case r.options.Verbatim:
			name = strings.ToValidUTF8(text, "")
			_, text = r.take() // its value
			// One in a namespace is of no feed. One whose prefix is not declared is in no document.
			if hasNamespace := name[0] == '{'; hasNamespace && !r.options.anyRoot || !hasNamespace && strings.Contains(name, ":") {
				continue
			}
		default:
			p := r.explainUnknown("attribute", strings.ToValidUTF8(text, ""), f.element, f.element.declaration.content.attributes)
			p.Line = f.element.Line
			r.note(f, p)
			continue
		}
		if strings.IndexByte(text, '&') >= 0 {
			text = strings.ReplaceAll(text, "&#38;", "&") // how SAX2 spells & in an attribute
		}
		f.element.addAttribute(name, text)
	}
}

// end closes an element, and returns its record if it is one.
func (r *Reader) end(e event, text string) (*Record, error) {
	f := r.open[len(r.open)-1]
	r.open = r.open[:len(r.open)-1]
	f.element.Text = text
	for r.follows(eventFault) {
		fault, message := r.take()
		p := r.explainEnd(f.element, int(fault.id), r.schema.unqualified(message))
		if fault.id == codeInternal {
			return nil, &Error{p.Line, p.Message}
		}
		r.note(f, p)
	}
	if err := r.grow(f, e); err != nil || !f.isRecord {
		return nil, err
	}
	if r.follows(eventDigest) {
		_, digest := r.take()
		if len(f.record.Problems) == 0 {
			copy(f.record.Digest[:], digest)
		}
	}
	r.ancestors = r.ancestors[:0]
	for _, above := range r.open {
		r.ancestors = append(r.ancestors, above.element)
	}
	f.record.Ancestors = r.ancestors
	return f.record, nil
}

func (r *Reader) unknownElement(e event, name string) (*Record, error) {
	line := int(e.line)
	if r.options.anyRoot && len(r.open) < 2 {
		return nil, r.foreignElement(e, name)
	}
	if len(r.open) == 0 {
		return nil, r.wrongRootError(name, line)
	}
	top := r.open[len(r.open)-1]
	p := Problem{Warning: true}
	if d := top.element.declaration; d != nil {
		p = r.explainUnknown("element", name, top.element, d.content.children)
	}
	p.Line, p.skipped, p.skippedFrom = line, name, top.element.Name
	if top.route != nil {
		for known, below := range top.route.below {
			if !strings.EqualFold(known, name) || p.Warning {
				continue
			}
			if below.below != nil {
				return nil, &Error{line, p.Message} // an unknown number of records would be lost
			}
			record := &Record{Element: &Element{Name: name, Line: line}, Kind: -1, Problems: []Problem{p}}
			if r.options.Verbatim {
				return nil, r.keep(frame{element: record.Element, record: record, isRecord: true}, e)
			}
			return record, nil
		}
	}
	if r.options.Verbatim {
		return nil, r.keep(frame{element: top.adopt(&Element{Name: name, Line: line}), record: top.record}, e)
	}
	r.note(top, p)
	return nil, r.grow(top, e)
}

func (r *Reader) wrongRootError(name string, line int) error {
	cause := &Error{Line: line}
	switch s := r.schema; {
	case s.namespace != "":
		cause.Message = fmt.Sprintf("the root element is %q; it must be %s, in the namespace %s", name, s.names[0].name, s.namespace)
	case len(s.names) > 0:
		cause.Message = fmt.Sprintf("the root element is %s, but a file with this name must have %s, in no namespace",
			Quote(name), s.names[0].name)
	}
	return &wrongRoot{name: name, cause: cause}
}

// keep opens an element that the schema does not know.
func (r *Reader) keep(f frame, e event) error {
	if end := strings.LastIndexByte(f.element.Name, '}'); end >= 0 {
		f.element.addAttribute("xmlns", f.element.Name[1:end])
		f.element.Name = f.element.Name[end+1:]
	}
	r.open = append(r.open, f)
	r.attributes(f)
	return r.grow(f, e)
}

// adopt makes an element a child, unless f is outside any record.
func (f frame) adopt(child *Element) *Element {
	if f.record != nil {
		f.element.Children = append(f.element.Children, child)
	}
	return child
}

// note files a problem with the record that f is part of. libxml2 may raise
// several faults for one value; they read the same, and count once.
func (r *Reader) note(f frame, p Problem) {
	record := f.record
	if record == nil {
		record = &r.outside
	}
	if n := len(record.Problems); p.Warning || n == 0 || record.Problems[n-1] != p {
		record.Problems = append(record.Problems, p)
	}
}

// grow adds the bytes up to e to the size of the record that f is part of, and
// refuses a record that is too large.
func (r *Reader) grow(f frame, e event) error {
	if f.record == nil {
		return nil
	}
	if f.isRecord && e.kind == eventStart {
		// What came before the record's own tag is not the record's.
		f.record.Size = min(int(e.advance), chunkSize)
	} else {
		f.record.Size += int(e.advance)
	}
	if f.record.Size <= r.options.MaxRecordSize {
		return nil
	}
	message := fmt.Sprintf("this %s is larger than the limit of %d bytes for one record; split it, or raise max_record_size",
		f.record.Element.Name, r.options.MaxRecordSize)
	return &Error{f.record.Element.Line, message}
}

func (r *Reader) newRecord(depth, kind int) *Record {
	for len(r.records) <= depth {
		r.records = append(r.records, &Record{})
	}
	record := r.records[depth]
	*record = Record{Kind: kind, elements: record.elements}
	return record
}

// newElement reuses the elements of the record before. Outside any record,
// where record is nil, it makes a new one.
func (record *Record) newElement(d *declaration, line int) *Element {
	if record == nil {
		return &Element{Name: d.name, Line: line, declaration: d}
	}
	if record.inUse == len(record.elements) {
		record.elements = append(record.elements, &Element{})
	}
	e := record.elements[record.inUse]
	record.inUse++
	*e = Element{Name: d.name, Line: line, declaration: d, Attributes: e.Attributes[:0], Children: e.Children[:0]}
	return e
}
