package xsd_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/xsd"
)

// reading is what a reader made of a document.
type reading struct {
	// said has a line for each record, with its line and XML, and for each problem.
	said    []string
	sound   bool
	skipped int
	// remembered has the XML of each record that got a digest.
	remembered map[span.Digest]string
}

// read reads a document. If last is not nil, it skips the records of that reading.
func read(t *testing.T, document string, memory *span.Memory, last *reading) reading {
	t.Helper()
	schema, err := xsd.Load(xsd.Files(), "ItemImport")
	if err != nil {
		t.Fatal(err)
	}
	bySlot := map[uint32]string{}
	if last != nil {
		memory.Known = setOf(t, last.remembered)
		twin := setOf(t, last.remembered)
		for digest, xml := range last.remembered {
			slot, _ := twin.Take(digest)
			bySlot[slot] = xml
		}
	}
	options := itemRecords
	options.Memory = memory
	r := reading{remembered: map[span.Digest]string{}}
	reader, err := xsd.NewReader(strings.NewReader(document), schema, options)
	if err != nil {
		return r
	}
	defer reader.Close()
	for r.sound = true; ; {
		record, err := reader.Next()
		if err != nil {
			r.sound = r.sound && errors.Is(err, io.EOF)
			return r
		}
		for _, s := range record.Skipped {
			r.said = append(r.said, fmt.Sprint(s.Line, bySlot[s.Slot]))
			r.skipped++
		}
		for _, p := range record.Problems {
			r.said = append(r.said, fmt.Sprint(p.Line, p.Message))
			r.sound = r.sound && p.Warning
		}
		if record.Element != nil {
			xml := string(record.Element.AppendXML(nil, 0))
			r.said = append(r.said, fmt.Sprint(record.Element.Line, xml))
			if record.Digest != (span.Digest{}) {
				r.remembered[record.Digest] = xml
			}
		}
	}
}

// setOf adds the digests in one order, so that two sets have the same slots.
func setOf(t *testing.T, remembered map[span.Digest]string) *span.Set {
	set, err := span.NewSet(len(remembered))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Free)
	var digests []span.Digest
	for digest := range remembered {
		digests = append(digests, digest)
	}
	slices.SortFunc(digests, func(a, b span.Digest) int { return slices.Compare(a[:], b[:]) })
	for _, digest := range digests {
		set.Add(digest)
	}
	return set
}

// readAfter reads a document as the night after another, and checks that skipping
// changes nothing. It returns how many records were skipped.
func readAfter(t *testing.T, lastNight, document string) int {
	t.Helper()
	last := read(t, lastNight, &span.Memory{}, nil)
	plain, skipping := read(t, document, nil, nil), read(t, document, &span.Memory{}, &last)
	if plain.sound != skipping.sound || plain.sound && !slices.Equal(plain.said, skipping.said) {
		t.Fatalf("parsed whole it is sound: %t, with\n%q\nbut with skipping: %t, with\n%q",
			plain.sound, plain.said, skipping.sound, skipping.said)
	}
	return skipping.skipped
}

const (
	first  = `<Item ID="0"/>`
	second = "<Item ID=\"1\">\n<ShortName>Th\xc3\xa9</ShortName>\n</Item>"
	third  = `<Item ID="2" ItemCost="1"/>`
	usual  = first + "\n  " + second + "\n  " + third
	latin  = `<?xml version="1.0" encoding="ISO-8859-1"?>`
)

var nights = map[string]struct {
	last, tonight string
	skipped       int
}{
	"the same file":           {items(usual), items(usual), 2},
	"another order":           {items(usual), items(third + first + "\r\n\r\n" + second + `<Item ID="3" Aisle="1"/>`), 1},
	"a record twice":          {items(usual), items(usual + third), 2},
	"after a comment":         {items(usual), items(first + "<!-- a\nb -->\n" + second + "<?note ?>" + third), 2},
	"inside a comment":        {items(usual), items(first + "<!--" + second + "-->" + third), 1},
	"inside an instruction":   {items(usual), items(first + "<?note " + third + "?>"), 0},
	"inside CDATA":            {items(usual), items(first + "<![CDATA[" + third + "]]>"), 0},
	"inside an unknown name":  {items(usual), items(first + "<Old>" + second + third + "</Old>"), 0},
	"inside a known name":     {items(usual), items(first + "<PreloadData>" + third + "</PreloadData>"), 0},
	"after the root":          {items(usual), items(first) + third, 0},
	"after loose text":        {items(usual), items(first + "text" + third), 0},
	"cut short":               {items(usual), strings.TrimSuffix(items(usual), "</ItemImport>\n"), 2},
	"in another encoding":     {items(usual), latin + items(usual), 0},
	"in that encoding again":  {latin + items(usual), latin + items(usual), 2},
	"with a warning":          {items(first + `<Item ID="1" Aisle="1"/>`), items(first + `<Item ID="1" Aisle="1"/>`), 0},
	"two records in one span": {items(first + `<Item ID="1"></Item >` + second), items(first + `<Item ID="1"></Item >` + second), 0},
	"an end tag in a comment": {items(first + `<Item ID="1"><!--</Item>--></Item>`), items(first + `<Item ID="1"><!--</Item>`), 0},
	"a prefix that is gone": {
		`<ItemImport xmlns:x="http://www.w3.org/2001/XMLSchema-instance">` + first + `<Item ID="1" x:schemaLocation="a b"/></ItemImport>`,
		`<ItemImport>` + first + `<Item ID="1" x:schemaLocation="a b"/></ItemImport>`, 0,
	},
}

func TestOnlyWholeKnownRecordsAreSkipped(t *testing.T) {
	for name, c := range nights {
		t.Run(name, func(t *testing.T) {
			if skipped := readAfter(t, c.last, c.tonight); skipped != c.skipped {
				t.Errorf("%d records were skipped, want %d", skipped, c.skipped)
			}
		})
	}
}

func TestLinesStayExactOverManyChunks(t *testing.T) {
	var last, tonight strings.Builder
	for id := range 40_000 {
		fmt.Fprintf(&last, "<Item ID=\"%d\">\n</Item>\n", id)
		fmt.Fprintf(&tonight, "<Item ID=\"%d\">\n</Item>\r\n\n", id+id%1000/999*100_000)
	}
	if skipped := readAfter(t, items(last.String()), items(tonight.String())); skipped != 39_959 {
		t.Errorf("%d records were skipped", skipped)
	}
}

func FuzzSkipping(f *testing.F) {
	for _, c := range nights {
		f.Add(c.last, c.tonight)
	}
	f.Fuzz(func(t *testing.T, last, tonight string) { readAfter(t, last, tonight) })
}
