package sheetfeed

import (
	"io"
	"strings"
	"time"
)

// xmlWriter builds XML. It breaks no line of its own accord, since each record must be on its row's line.
type xmlWriter struct {
	xml  []byte
	line int
}

func (w *xmlWriter) add(parts ...string) {
	for _, part := range parts {
		w.xml = append(w.xml, part...)
	}
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;")

func escape(text string) string {
	for i := range len(text) {
		if b := text[i]; b == '&' || b == '<' || b == '>' || b == '"' || b < ' ' {
			return escaper.Replace(text)
		}
	}
	return text
}

func (w *xmlWriter) start(element string) { w.add("<", element) }
func (w *xmlWriter) attribute(name, value string) {
	w.add(" ", name, `="`, escape(value), `"`)
}
func (w *xmlWriter) endStart()          { w.add(">") }
func (w *xmlWriter) endEmpty()          { w.add("/>") }
func (w *xmlWriter) end(element string) { w.add("</", element, ">") }

// time writes an attribute, unless the time is zero.
func (w *xmlWriter) time(name string, at time.Time) {
	if !at.IsZero() {
		w.attribute(name, at.UTC().Format(time.RFC3339Nano))
	}
}

func (w *xmlWriter) textElement(element, text string) {
	w.add("<", element, ">", escape(text), "</", element, ">")
}

// attributes writes those that a row has for an element.
func (w *xmlWriter) attributes(r *row, element string) {
	for _, i := range r.feed.byElement[element] {
		if b := &r.feed.columns[i]; r.cells[i].isSent() && b.attribute != "" {
			w.attribute(b.attribute, r.cells[i].sentValue())
		}
	}
}

// element writes a whole element that has no children.
func (w *xmlWriter) element(r *row, element, text string) {
	w.start(element)
	w.attributes(r, element)
	w.endStart()
	w.add(escape(text))
	w.end(element)
}

// store writes the row's store, if it has one.
func (w *xmlWriter) store(r *row, element string) {
	if id := r.storeID(); id != "" && !r.get(store).bad {
		w.textElement(element, id)
	}
}

func (w *xmlWriter) goToLine(line int) {
	for ; w.line < line; w.line++ {
		w.add("\n")
	}
}

// comment writes a comment, unless the text is empty or cannot be one.
func (w *xmlWriter) comment(text string) {
	if text != "" && !strings.Contains(text, "--") {
		w.add("<!-- ", text, " -->")
	}
}

func (w *xmlWriter) flush(to io.Writer) error {
	_, err := to.Write(w.xml)
	w.xml = w.xml[:0]
	return err
}
