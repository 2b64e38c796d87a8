package sheet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dimp/dimp/internal/sheet"
)

// read returns each row as line:item=count, or the error.
func read(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := sheet.Read(path, sheet.Format{
		Columns: map[string][]string{"item": {"item id"}, "count": nil},
		Headers: [][]string{{"item", "count"}}, MaxSize: 200,
	})
	if err != nil {
		return strings.TrimPrefix(err.Error(), path)
	}
	var rows []string
	for _, row := range s.Rows {
		rows = append(rows, fmt.Sprintf("%d:%s=%s", row.Line, s.Cell(row, "item"), s.Cell(row, "count")))
	}
	return strings.Join(rows, " ")
}

func TestForms(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("item\tcount\r\né\t1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{
		"\n":                                 "",
		"item,count\n007,1\n8":               "2:007=1 3:8=",
		"\ufeffItem ID;COUNT\r\n007;1,5\r\n": "2:007=1,5",
		"item,count\r007,1\r":                "2:007=1",
		wide:                                 "2:é=1",
		"item\tnote\tcount\n007\t\t1\n":      "2:007=1",
		"sep=|\nitem|count\n007|1\n":         "3:007=1",
		"The 12\" list, May\n\nitem,count\n,\n007,1\n": "5:007=1",
		" item , count \n \"007\" ,\u00a01\u200b,,\n":  "2:007=1",
		"note,count,item\n\"a\nb\",1,007\n\xe9,2,8\n":  "2:007=1 4:8=2",
		"item,count\n007,1\nitem,count\n8,2\n":         "2:007=1 4:8=2",
	} {
		if got := read(t, content); got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for content, want := range map[string]string{
		"007,1\n":                           ": no row names the columns; put a header such as item,count",
		strings.Repeat("item,count\n", 20):  ": it is larger than 200 B",
		"item,count,Item ID\n":              `, line 1: the columns "item" and "Item ID" both mean item`,
		"item,count,note\n7,1,\"a\n8,2,b\n": ", line 2: a quotation mark",
		"item,count\n7,1,000\n":             ", line 2: the row has more cells",
		"item,count\n\xe9,1\n":              `, line 2: the item "\xe9" is not UTF-8`,
		"item,count\n7\x008,1\n":            `, line 2: the item "7\x008" holds a line break or another control`,
	} {
		if got := read(t, content); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestRounded(t *testing.T) {
	cases := map[string]bool{"1.23E+13": true, "1,23e+13": true, "2E+12": true, "1.2E13": true, "12E4": false, "1.23": false}
	for cell, want := range cases {
		if sheet.Rounded(cell) != want {
			t.Errorf("Rounded(%q) is %t", cell, !want)
		}
	}
}
