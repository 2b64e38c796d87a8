package sheet

import (
	"bufio"
	"bytes"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxRowBytes = 1 << 20

// quotedCell matches a cell in quotation marks ($1), and any spaces between it and the separator ($2).
var quotedCell = regexp.MustCompile(`(?m)("(?:[^"]|"")*")(?: +([,;\t]|$))?`)

// bareTextFormula matches a cell such as ="0017", which programs write without the quotation marks that CSV asks for around it.
var bareTextFormula = regexp.MustCompile(`(^|[,;\t])="([^",;\t]+)"`)

// lineReader passes on a file's text as encoding/csv needs it: in UTF-8, with LF at the
// end of each line, and with no space after a closing quotation mark.
type lineReader struct {
	scanner *bufio.Scanner
	line    []byte // reused for each line
	unread  []byte // what is left of the current line
	// rowBytes counts the bytes since startRow. With no limit on it, a quotation
	// mark that is never closed would take the whole file into memory.
	rowBytes int
	passed   int64 // bytes in all
	unended  bool  // the last line has been read, and had no end
}

func newLineReader(from io.Reader) *lineReader {
	scanner := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	l := &lineReader{scanner: scanner}
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := splitLines(data, atEOF)
		if advance > 0 {
			l.unended = advance == len(line)
		}
		return advance, line, err
	})
	return l
}

// splitLines is bufio.ScanLines, with a lone CR as a line's end too.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	beforeLF, _, _ := bytes.Cut(data, []byte("\n"))
	cr := bytes.IndexByte(beforeLF, '\r')
	if cr >= 0 && cr < len(beforeLF)-1 {
		return cr + 1, data[:cr], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (l *lineReader) startRow() { l.rowBytes = 0 }

// Read fails with bufio.ErrTooLong if a line or a row is longer than maxRowBytes.
func (l *lineReader) Read(to []byte) (int, error) {
	if l.rowBytes > maxRowBytes {
		return 0, bufio.ErrTooLong
	}
	if len(l.unread) == 0 {
		if err := l.nextLine(); err != nil {
			return 0, err
		}
	}
	n := copy(to, l.unread)
	l.unread = l.unread[n:]
	l.rowBytes += n
	l.passed += int64(n)
	return n, nil
}

func (l *lineReader) nextLine() error {
	found := l.scanner.Scan()
	if err := l.scanner.Err(); err != nil { // even if there is a line, since the error has cut it short
		return err
	}
	if !found {
		return io.EOF
	}
	l.line = append(l.line[:0], l.scanner.Bytes()...)
	l.line = append(l.line, '\n')
	l.unread = l.line
	if bytes.Contains(l.line, []byte(`" `)) {
		l.unread = quotedCell.ReplaceAll(l.line, []byte("$1$2"))
	}
	if bytes.Contains(l.line, []byte(`="`)) {
		l.unread = bareTextFormula.ReplaceAll(l.unread, []byte(`$1"=""$2"""`))
	}
	return nil
}
