package sheet_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/sheet"
)

type itemCount struct {
	line        int
	item, count string
}

func itemCountFormat(strict, headerless bool) sheet.Format {
	format := sheet.Format{
		Columns: map[string][]string{"item": {"item id"}, "count": nil},
		Headers: [][]string{{"item", "count"}},
		Strict:  strict,
	}
	if headerless {
		format.Order = []string{"item", "count"}
		format.Least = 2
	}
	return format
}

func scanItemCounts(from io.Reader, format sheet.Format) ([]itemCount, error) {
	var rows []itemCount
	s := &sheet.Sheet{File: "a.csv"}
	err := s.Scan(from, format, func(row sheet.Row) error {
		rows = append(rows, itemCount{row.Line, s.Cell(row, "item"), s.Cell(row, "count")})
		return nil
	})
	return rows, err
}

// Whatever a file holds, it gives clean cells in order or an *Error, and
// the same however its bytes arrive.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		"item,count\n007,1\n8",
		"\ufeffItem ID;COUNT\r\n007;1,5\r\n",
		"\xff\xfei\x00t\x00e\x00m\x00\t\x00c\x00o\x00u\x00n\x00t\x00\r\x00\xe9\x00\t\x001\x00",
		"sep=|\nitem|count\r007|1\r",
		"The 12\" list\n\nnote,count,item\n\"a\nb\" ,\u00a01\u200b,007,,\n",
		"Title\n007,1,and more,,\n",
		"item,count,Item ID\n",
		"item,count\n\"7,1\n",
	} {
		f.Add(seed, false, false)
		f.Add(seed, true, true)
	}
	f.Fuzz(func(t *testing.T, content string, strict, headerless bool) {
		format := itemCountFormat(strict, headerless)
		rows, err := scanItemCounts(strings.NewReader(content), format)
		lastLine := strings.Count(content, "\n") + strings.Count(content, "\r") + 1
		if err != nil {
			fault, ok := errors.AsType[*sheet.Error](err)
			if !ok || fault.Line > lastLine || !utf8.ValidString(fault.Message) {
				t.Fatalf("%#v is no fault of a line from 0 to %d", err, lastLine)
			}
		}
		previousLine := 0
		for _, row := range rows {
			if row.line <= previousLine || row.line > lastLine {
				t.Fatalf("line %d comes after line %d, of %d", row.line, previousLine, lastLine)
			}
			previousLine = row.line
			for _, cell := range []string{row.item, row.count} {
				if !utf8.ValidString(cell) || strings.ContainsFunc(cell, unicode.IsControl) || cell != strings.TrimSpace(cell) {
					t.Fatalf("line %d has the cell %q", row.line, cell)
				}
			}
		}
		slowRows, slowErr := scanItemCounts(iotest.OneByteReader(strings.NewReader(content)), format)
		if !reflect.DeepEqual(slowRows, rows) || fmt.Sprint(slowErr) != fmt.Sprint(err) {
			t.Fatalf("a byte at a time it gives %v, %v; at once, %v, %v", slowRows, slowErr, rows, err)
		}
	})
}

// Cells that are written as good CSV come back as they were.
func FuzzCellsComeBack(f *testing.F) {
	f.Add("007", "1,5", uint8(0))
	f.Add(`"Rent" , 4`, `a" ;b`, uint8(1))
	f.Add(`12" x`, "é", uint8(2))
	f.Fuzz(func(t *testing.T, item, count string, separator uint8) {
		for _, cell := range []string{item, count} {
			unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
			if cell == "" || len(cell) > 1000 || cell != strings.TrimSpace(cell) || strings.ContainsFunc(cell, unprintable) {
				t.Skip("such a cell is trimmed or refused")
			}
		}
		var content strings.Builder
		writer := csv.NewWriter(&content)
		writer.Comma = []rune(",;\t")[separator%3]
		if err := writer.WriteAll([][]string{{"item", "count", ""}, {item, count, ""}}); err != nil {
			t.Fatal(err)
		}
		want := []itemCount{{2, item, count}}
		if item == "item" && count == "count" {
			want = nil // it repeats the header
		}
		rows, err := scanItemCounts(strings.NewReader(content.String()), itemCountFormat(true, false))
		if err != nil || !reflect.DeepEqual(rows, want) {
			t.Fatalf("%q gives %v, %v", content.String(), rows, err)
		}
	})
}

// The header is looked for in the first 256 KiB. Here that ends within a row, whose start looks like a header.
func TestARowThatOnlyStartsLikeAHeader(t *testing.T) {
	const start = "\nitem,count"
	title := strings.Repeat("x", 256<<10-len(start))
	_, err := scanItemCounts(strings.NewReader(title+start+"ry,item\n"), itemCountFormat(false, false))
	if err == nil || !strings.Contains(err.Error(), "no row names the columns") {
		t.Errorf("got %v", err)
	}
}
