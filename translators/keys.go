package translators

import (
	"errors"
	"io"
	"path"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// EachKey calls visit with a key for each record of a file, valid or not. Two records that can touch
// the same rows always get the same key. Unrelated records sometimes do too.
func (f *Feed) EachKey(source io.Reader, schema *xsd.Schema, maxRecordSize int, visit func(key string) error) error {
	options := f.readerOptions(maxRecordSize)
	options.Verbatim = true
	reader, err := xsd.NewReader(source, schema, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if record.Element == nil {
			continue
		}
		if err := visit(f.looseKey(record.Element)); err != nil {
			return err
		}
	}
}

// looseKey returns a record's element name and key. It ignores what a person may mend while still
// meaning the same record: the element's letter case, spaces around the key, and leading zeros.
func (f *Feed) looseKey(e *xsd.Element) string {
	for _, k := range f.kinds {
		name := path.Base(k.path)
		if strings.EqualFold(name, e.Name) {
			name = strings.TrimPrefix(name, "Business") // a BusinessCustomer is a Customer
			return name + " " + strings.TrimLeft(strings.TrimSpace(keyOf(e, k.key)), "0")
		}
	}
	return e.Name
}
