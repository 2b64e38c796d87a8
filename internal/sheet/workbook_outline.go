package sheet

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"
)

// excelize's streaming reader gives a cell's value and no more. It does not say whether 17 is a text,
// a number or a date, and it takes broken XML for the worksheet's end. So outline reads the same
// worksheet beside it, a row ahead, for the cells' attributes.
type outline struct {
	content io.Closer
	source  *rowLimiter
	tokens  *xml.Decoder
	row     rowShape
	column  int // of the last cell, from 1
}

// rowShape is a row without its values.
type rowShape struct {
	line   int
	hidden bool
	cells  []cellShape // by position
}

type cellShape struct {
	kind                 string // the attribute t
	style                int
	hasFormula, hasValue bool
}

var errWideRow = errors.New("a row is too large")

// rowLimiter fails once a row has taken more than maxRowBytes.
type rowLimiter struct {
	io.Reader
	taken int
}

func (l *rowLimiter) Read(to []byte) (int, error) {
	if l.taken > maxRowBytes {
		return 0, errWideRow
	}
	n, err := l.Reader.Read(to)
	l.taken += n
	return n, err
}

func (w *Workbook) part(name string) *zip.File {
	for _, part := range w.parts {
		if strings.EqualFold(strings.ReplaceAll(part.Name, `\`, "/"), name) {
			return part
		}
	}
	return nil
}

func (w *Workbook) hasTexts() bool { return w.part("xl/sharedStrings.xml") != nil }

func (w *Workbook) openPart(name string) (io.ReadCloser, error) {
	part := w.part(name)
	if part == nil {
		return nil, fmt.Errorf("it has no part %q", name)
	}
	return part.Open()
}

// partOf returns the name of the part that has a worksheet.
func (w *Workbook) partOf(worksheet string) (string, error) {
	content, err := w.openPart("xl/_rels/workbook.xml.rels")
	if err != nil {
		return "", err
	}
	defer content.Close()
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.NewDecoder(content).Decode(&list); err != nil {
		return "", err
	}
	for _, listed := range w.file.WorkBook.Sheets.Sheet {
		for _, relationship := range list.Relationship {
			if listed.Name != worksheet || listed.ID != relationship.ID {
				continue
			}
			if name, isAbsolute := strings.CutPrefix(relationship.Target, "/"); isAbsolute {
				return name, nil
			}
			return path.Join("xl", relationship.Target), nil
		}
	}
	return "", fmt.Errorf("the worksheet %q is missing", worksheet)
}

func (w *Workbook) openOutline(worksheet string) (*outline, error) {
	name, err := w.partOf(worksheet)
	if err != nil {
		return nil, err
	}
	content, err := w.openPart(name)
	if err != nil {
		return nil, err
	}
	o := &outline{content: content, source: &rowLimiter{Reader: content}}
	o.tokens = xml.NewDecoder(bufio.NewReader(o.source))
	return o, nil
}

func (o *outline) close() { _ = o.content.Close() } // it was only read

// nextRow returns the next row, or io.EOF. The row is good until the next call.
func (o *outline) nextRow() (rowShape, error) {
	o.source.taken = 0
	var cell cellShape
	for {
		token, err := o.tokens.Token()
		if err != nil {
			return o.row, err
		}
		switch tag := token.(type) {
		case xml.StartElement:
			switch tag.Name.Local {
			case "row":
				err = o.startRow(tag)
			case "c":
				cell, err = o.startCell(tag)
			case "f":
				cell.hasFormula = true
			case "v", "is":
				cell.hasValue = true
			}
		case xml.EndElement:
			switch tag.Name.Local {
			case "sheetData":
				return o.row, io.EOF
			case "row":
				return o.row, nil
			case "c":
				err = o.endCell(cell)
			}
		}
		if err != nil {
			return o.row, err
		}
	}
}

func attribute(tag xml.StartElement, name string) string {
	for _, a := range tag.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (o *outline) startRow(tag xml.StartElement) error {
	line := o.row.line + 1
	if stated := attribute(tag, "r"); stated != "" {
		line, _ = strconv.Atoi(stated) // 0 is refused below
	}
	if line <= o.row.line || line > excelize.TotalRows {
		return errors.New("its rows are out of order")
	}
	hidden, _ := strconv.ParseBool(attribute(tag, "hidden"))
	o.row = rowShape{line: line, hidden: hidden, cells: o.row.cells[:0]}
	o.column = 0
	return nil
}

func (o *outline) startCell(tag xml.StartElement) (cell cellShape, err error) {
	column := o.column + 1
	if name := attribute(tag, "r"); name != "" {
		column, _, err = excelize.CellNameToCoordinates(name)
	}
	if err == nil && column <= o.column {
		err = errors.New("its cells are out of order")
	}
	o.column = column
	cell.kind = attribute(tag, "t")
	cell.style, _ = strconv.Atoi(attribute(tag, "s")) // with none, it has style 0
	return cell, err
}

func (o *outline) endCell(cell cellShape) error {
	if !cell.hasValue && !cell.hasFormula {
		return nil
	}
	if o.column > maxWorkbookColumns {
		return errWideRow
	}
	for len(o.row.cells) < o.column-1 {
		o.row.cells = append(o.row.cells, cellShape{})
	}
	o.row.cells = append(o.row.cells, cell)
	return nil
}
