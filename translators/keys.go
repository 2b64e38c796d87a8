package translators

import (
	"errors"
	"io"
	"path"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// EachKey calls visit with a text for each record of a file, valid or not.
// Records that can be about the same rows get the same text. Others may too.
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
		if err == nil && record.Element != nil {
			err = visit(f.looseKey(record.Element))
		}
		if err != nil {
			return err
		}
	}
}

// looseKey ignores what a person may mend without meaning another record: the
// letter case of the element, and spaces or zeros before the key.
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
