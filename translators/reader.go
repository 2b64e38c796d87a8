package translators

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// Reader validates and translates one file, in one pass.
type Reader struct {
	Header dto.Header

	feed   *Feed
	source *xsd.Reader
	codec  codec
	record Record
	value  dto.Record
	early  []xsd.Problem // found in the root's attributes, and not yet returned
}

// Record is one record of a file. It is good until the next call of Next.
type Record struct {
	// Source is the record's XML. It is nil for problems outside any record.
	Source *xsd.Record
	Key    string
	// Counted is false for the head of a tree.
	Counted bool
	// Values has one value for each store of a price event, else just one. It
	// is empty if a problem is more than a warning.
	Values   []dto.Record
	Problems []xsd.Problem
	// Skipped is set instead of all else for a run of records that were not parsed.
	// That happens only under Setting.Memory.
	Skipped *xsd.Record
}

// NewReader reads source as far as its header. Close the Reader before
// closing source.
func (f *Feed) NewReader(source io.Reader, schema *xsd.Schema, setting Setting, maxRecordSize int) (*Reader, error) {
	options := f.readerOptions(maxRecordSize)
	options.Memory = setting.Memory
	xml, err := xsd.NewReader(source, schema, options)
	if err != nil {
		return nil, err
	}
	r := &Reader{feed: f, source: xml, codec: codec{Setting: setting, private: f.Type.IsPersonal()}}
	header(node{&r.codec, xml.Root()}, &r.Header)
	r.early, r.codec.problems = r.codec.problems, nil
	switch r.Header.Method {
	case dto.KillAndFill, dto.FullIncremental, dto.DeltaIncremental:
	default:
		if !f.Amends() {
			xml.Close()
			return nil, &xsd.Error{Line: xml.Root().Line, Message: fmt.Sprintf("FillType of %s is %s; it must be %s, %s or %s",
				f.Root, missingOr(string(r.Header.Method)), dto.KillAndFill, dto.FullIncremental, dto.DeltaIncremental)}
		}
	}
	return r, nil
}

func missingOr(value string) string {
	if value == "" {
		return "missing"
	}
	return xsd.Quote(value)
}

// Close frees the Reader.
func (r *Reader) Close() { r.source.Close() }

// Next returns the next record, or io.EOF after the last. Any other error ends
// the file.
func (r *Reader) Next() (*Record, error) {
	if early := r.early; early != nil {
		r.early = nil
		return &Record{Problems: early}, nil
	}
	source, err := r.source.Next()
	if err != nil {
		return nil, err
	}
	r.record = Record{Counted: true, Values: r.record.Values[:0], Problems: source.Problems}
	if len(source.Skipped) > 0 {
		r.record.Skipped = source
	}
	if source.Element == nil {
		return &r.record, nil
	}
	r.record.Source = source
	if source.Kind < 0 {
		return &r.record, nil
	}

	k, c := r.feed.kinds[source.Kind], &r.codec
	c.source, c.problems, c.stores, c.forgiven = source, c.problems[:0], c.stores[:0], nil
	x := node{c, source.Element}
	r.value = k.read(x, r.value)
	x.noteUnused()
	r.record.Key, r.record.Counted = keyOf(source.Element, k.key), !k.uncounted

	// What the schema found is said best; the translator would only repeat it.
	problems := slices.DeleteFunc(source.Problems, c.forgives)
	if !slices.ContainsFunc(problems, isFault) {
		problems = append(problems, c.problems...)
	}
	r.record.Problems = problems
	if !slices.ContainsFunc(problems, isFault) {
		r.record.Values = perStore(r.record.Values, r.value, c.stores)
	}
	return &r.record, nil
}

func isFault(p xsd.Problem) bool { return !p.Warning }

// keyOf follows a path such as "PricingRule/@ID", without judging what it finds.
func keyOf(e *xsd.Element, path string) string {
	if path[0] == '@' {
		return e.Attribute(path[1:])
	}
	name, rest, deeper := strings.Cut(path, "/")
	for _, child := range e.Children {
		if child.Name == name && deeper {
			return keyOf(child, rest)
		} else if child.Name == name {
			return child.Text
		}
	}
	return ""
}
