package xsd

import (
	"errors"
	"fmt"
	"io"
)

// EachChild streams a document that has no schema here, and calls visit with each
// child of its root until that returns false. An element's namespace is in its
// attribute xmlns. An attribute in a namespace is named {namespace}name. A fault in the document is an *Error.
func EachChild(source io.Reader, root string, maxSize int, visit func(*Element) bool) error {
	r, err := NewReader(source, &Schema{}, Options{Verbatim: true, MaxRecordSize: maxSize, anyRoot: true})
	if err != nil {
		return err
	}
	defer r.Close()
	if r.root.Name != root {
		return &Error{r.root.Line, fmt.Sprintf("the root element is %s; it must be %s", Quote(r.root.Name), root)}
	}
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if record.Element != nil && !visit(record.Element) {
			return nil
		}
	}
}

// foreignElement opens the root or one of its children.
func (r *Reader) foreignElement(e event, name string) error {
	f := frame{element: &Element{Name: name, Line: int(e.line)}}
	if r.root == nil {
		r.root = f.element
	} else {
		f.record, f.isRecord = &Record{Element: f.element}, true
	}
	return r.keep(f, e)
}
