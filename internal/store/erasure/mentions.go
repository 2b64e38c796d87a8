package erasure

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/manifests"
)

// Feeds are searched without their schemas, since an invalid record holds a person as much as a valid one.

// mention is a part of a feed that names a person.
type mention struct {
	Person
	from, to int64 // offsets in the feed
	// isTag is set if the part is the start tag of a customer who names an employee.
	// Otherwise it is the person's own record, with the comment above it.
	isTag bool
}

// eachMention calls visit for each mention in a feed, until that returns false.
// A record's own mention comes after that of its tag.
func eachMention(feed *xml.Decoder, visit func(mention) bool) error {
	var inRoot bool
	commentAt := int64(-1)
	for {
		offset := feed.InputOffset()
		token, err := feed.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errors.New("its XML is not well formed") // the decoder's own words may quote a person
		}
		if _, isComment := token.(xml.Comment); isComment && inRoot {
			commentAt = offset
		}
		start, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		if !inRoot {
			if start.Name.Local != "CustomerImport" && start.Name.Local != "EmployeeImport" {
				return nil
			}
			inRoot = true
			continue
		}
		mentions := readRecord(feed, start, offset)
		for _, m := range mentions {
			if !m.isTag && commentAt >= 0 {
				m.from = commentAt
			}
			if !visit(m) {
				return nil
			}
		}
		commentAt = -1
	}
}

// readRecord reads on to the end of a record that starts at an offset, and returns its mentions.
func readRecord(feed *xml.Decoder, start xml.StartElement, offset int64) []mention {
	tagEnd := feed.InputOffset()
	var record struct {
		ID          string `xml:"ID,attr"`
		AlsoOnStaff string `xml:"EmployeeID,attr"`
		Employee    struct {
			ID string `xml:",chardata"`
		} `xml:"EmployeeID"`
	}
	_ = feed.DecodeElement(&record, &start) // the next token repeats an error
	switch strings.ToLower(start.Name.Local) {
	case "customer", "businesscustomer":
		return []mention{
			{Person{dto.EmployeeType, record.AlsoOnStaff}, offset, tagEnd, true},
			{Person{dto.CustomerType, record.ID}, offset, feed.InputOffset(), false},
		}
	case "employee":
		return []mention{{Person{dto.EmployeeType, record.Employee.ID}, offset, feed.InputOffset(), false}}
	}
	return nil
}

// IsIn reports whether a bundle names a person. After an error it may, all the same.
func (p Person) IsIn(ctx context.Context, bundle *manifests.Bundle) (found bool, _ error) {
	var failure error
	for _, file := range bundle.Files {
		if sheet.IsSheet(file.Name) { // it has items or prices, and no people
			continue
		}
		content, _, err := bundle.Open(ctx, file.Name)
		if err != nil {
			return false, err
		}
		feed := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
		feed.CharsetReader = toUTF8
		err = eachMention(feed, func(m mention) bool {
			found = m.Is(p)
			return !found
		})
		_ = content.Close() // it was only read
		if found {
			return true, nil
		}
		if err != nil {
			failure = err
		}
	}
	return false, failure
}

func toUTF8(charset string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToUpper(charset), "UTF-16") { // its byte order mark has seen to that
		return input, nil
	}
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(input), nil
}
