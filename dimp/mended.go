package dimp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file of rejects says in comments where its records came from. When it has
// been mended and is imported, dimp reads those back. It can then apply the
// records in the batches that they were in, and tell what has happened since.

// mendedFile is what the comments in a file of rejects say.
type mendedFile struct {
	// bundleSHA256 and name are those of the file that the records were first in.
	bundleSHA256, name string
	marks              []mark // in the order of their lines
}

// mark is the comment above one record.
type mark struct {
	line            int // of the comment
	position, batch int // of the record, in the file that it was first in
}

var (
	headingForm = regexp.MustCompile(`<!--\s*Rejects of (\S+) in the bundle ([0-9a-f]{64})\.`)
	markForm    = regexp.MustCompile(`\(record (\d{1,9}), batch (\d{1,9})\)\s*-->`)
)

func (m *mendedFile) heading() string {
	name := strings.ReplaceAll(url.QueryEscape(m.name), "--", "-%2D") // a comment cannot have two hyphens in a row
	return fmt.Sprintf("Rejects of %s in the bundle %s.", name, m.bundleSHA256)
}

func (m mark) String() string { return fmt.Sprintf("(record %d, batch %d)", m.position, m.batch) }

// markAbove returns the last mark at or above a line. A nil mendedFile has none.
func (m *mendedFile) markAbove(line int) mark {
	if m == nil {
		return mark{}
	}
	below := sort.Search(len(m.marks), func(i int) bool { return m.marks[i].line > line })
	if below == 0 {
		return mark{}
	}
	return m.marks[below-1]
}

// readMarks returns nil for a file that does not start as rejects do.
func (b *bundle) readMarks(ctx context.Context, s *source) (*mendedFile, error) {
	content, err := b.openXML(ctx, s)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	const headingWithin = 4096
	text := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), headingWithin)
	start, _ := text.Peek(headingWithin) // the import says what is wrong with a file that cannot be read
	heading := headingForm.FindSubmatch(start)
	if heading == nil {
		return nil, nil
	}
	m := &mendedFile{bundleSHA256: string(heading[2])}
	m.name, _ = url.QueryUnescape(string(heading[1])) // a damaged name matches no file
	m.marks, err = scanMarks(text, b.options.Limits.RecordSize)
	return m, err
}

func scanMarks(text io.Reader, longestLine int) (marks []mark, _ error) {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, longestLine)
	for line := 1; lines.Scan(); line++ {
		found := markForm.FindAllSubmatch(lines.Bytes(), 2)
		if len(found) > 1 {
			return nil, fmt.Errorf("line %d has the comments of several rejected records; keep each on a line of its own", line)
		}
		if found != nil {
			position, _ := strconv.Atoi(string(found[0][1])) // the form admits only digits
			batch, _ := strconv.Atoi(string(found[0][2]))
			marks = append(marks, mark{line, position, batch})
		}
	}
	return marks, lines.Err()
}
