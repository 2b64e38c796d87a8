package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headSize   = 256 << 10 // in which the header must be
	longestRow = 1 << 20
)

var afterQuote = regexp.MustCompile(`(?m)("(?:[^"]|"")*")(?: +([,;\t]|$))?`)

// lines is a file's text as encoding/csv needs it: each line ends in LF, and no
// space follows a closing quotation mark.
type lines struct {
	scanner    *bufio.Scanner
	line, rest []byte
	sinceRow   int // bytes, lest an open quotation mark take the whole file into memory
}

func newLines(from io.Reader) *lines {
	scanner := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), longestRow)
	scanner.Split(splitLines)
	return &lines{scanner: scanner}
}

// splitLines is bufio.ScanLines, with a lone CR as a line's end too.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	if i := bytes.IndexByte(first, '\r'); i >= 0 && i < len(first)-1 {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (l *lines) Read(to []byte) (int, error) {
	if l.sinceRow > longestRow {
		return 0, bufio.ErrTooLong
	}
	if len(l.rest) == 0 {
		if !l.scanner.Scan() || l.scanner.Err() != nil {
			return 0, cmp.Or(l.scanner.Err(), io.EOF)
		}
		l.line = append(append(l.line[:0], l.scanner.Bytes()...), '\n')
		if l.rest = l.line; bytes.Contains(l.line, []byte(`" `)) {
			l.rest = afterQuote.ReplaceAll(l.line, []byte("$1$2"))
		}
	}
	n := copy(to, l.rest)
	l.rest, l.sinceRow = l.rest[n:], l.sinceRow+n
	return n, nil
}
