package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Cell is a value to write. No cell is written so that a spreadsheet would run it as a formula.
type Cell struct {
	Value string
	// Kind is Number or Date for a value that is spelled as those are. Any other value stays text.
	Kind Kind
	// IsFaulty marks a value that was refused. It must not become a text that would be taken as it is.
	IsFaulty bool
}

// Writer writes a sheet. Call Finish after the last row, and Close in any case.
type Writer interface {
	Write(row []Cell) error
	Finish() error
	Close()
}

// NewWriter starts a CSV file or a workbook, as the name says, with its header.
// isText says for each column whether a workbook should keep what is typed there as text.
func NewWriter(to io.Writer, name string, headings []string, isText []bool) (Writer, error) {
	start := startCSV
	if IsWorkbook(name) {
		start = startWorkbook
	}
	w, err := start(to, isText)
	if err != nil {
		return nil, err
	}
	header := make([]Cell, len(headings))
	for i, heading := range headings {
		header[i] = Cell{Value: heading}
	}
	if err := w.Write(header); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

type csvWriter struct {
	to    *csv.Writer
	cells []string
}

func startCSV(to io.Writer, _ []bool) (Writer, error) {
	// Without a byte order mark, Excel would not read the file as UTF-8.
	_, err := io.WriteString(to, "\ufeff")
	return &csvWriter{to: csv.NewWriter(to)}, err
}

func (w *csvWriter) Write(row []Cell) error {
	w.cells = w.cells[:0]
	for _, cell := range row {
		text := cell.Value
		switch {
		case text == "" || cell.Kind == Date:
		case cell.IsFaulty && !isFormula(text):
		case cell.Kind != Number:
			text = asCode(text)
		case MayBeThousands(text):
			text += "0" // so that it reads the same under either decimal mark
		}
		w.cells = append(w.cells, text)
	}
	return w.to.Write(w.cells)
}

func isFormula(text string) bool { return strings.ContainsAny(text[:1], "=+-@\t\r") }

func (w *csvWriter) Finish() error {
	w.to.Flush()
	return w.to.Error()
}

func (w *csvWriter) Close() {}

type workbookWriter struct {
	to                io.Writer
	file              *excelize.File
	rows              *excelize.StreamWriter
	textStyle, amount int
	written           int
}

func startWorkbook(to io.Writer, isText []bool) (Writer, error) {
	w := &workbookWriter{to: to, file: excelize.NewFile()}
	if err := w.start(isText); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *workbookWriter) start(isText []bool) (err error) {
	const textFormat, twoDecimals, width = 49, 2, 16
	w.textStyle, err = w.file.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return err
	}
	w.amount, err = w.file.NewStyle(&excelize.Style{NumFmt: twoDecimals})
	if err != nil {
		return err
	}
	w.rows, err = w.file.NewStreamWriter(w.file.GetSheetName(0))
	if err != nil {
		return err
	}
	for i, text := range isText {
		if !text {
			continue
		}
		if err := w.rows.SetColStyle(i+1, i+1, w.textStyle); err != nil {
			return err
		}
	}
	return w.rows.SetColWidth(1, len(isText), width)
}

func (w *workbookWriter) Write(row []Cell) error {
	w.written++
	if w.written > excelize.TotalRows {
		return fmt.Errorf("a workbook has room for only %d rows; write a .csv file", excelize.TotalRows)
	}
	values := make([]any, len(row)) // as excelize takes them
	for i, cell := range row {
		if cell.Value != "" {
			values[i] = w.cellOf(cell)
		}
	}
	return w.rows.SetRow("A"+strconv.Itoa(w.written), values)
}

func (w *workbookWriter) cellOf(cell Cell) excelize.Cell {
	// A workbook keeps a number as a float, which is exact for up to 15 digits.
	const exactDigits = 15
	number, err := strconv.ParseFloat(cell.Value, 64)
	isNumber := cell.Kind == Number || cell.IsFaulty && IsDigits(cell.Value)
	if !isNumber || err != nil || len(cell.Value) > exactDigits {
		return excelize.Cell{Value: cell.Value, StyleID: w.textStyle}
	}
	if _, fraction, _ := strings.Cut(cell.Value, "."); len(fraction) == 2 {
		return excelize.Cell{Value: number, StyleID: w.amount}
	}
	return excelize.Cell{Value: number}
}

func (w *workbookWriter) Finish() error {
	if err := w.rows.Flush(); err != nil {
		return err
	}
	return w.file.Write(w.to)
}

func (w *workbookWriter) Close() { _ = w.file.Close() } // it only removes temporary files
