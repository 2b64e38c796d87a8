package sheet

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
)

// workbookRows reads the rows of one worksheet. excelize gives the values, and outline the kinds of cell.
type workbookRows struct {
	*Workbook
	values   *excelize.Rows
	outline  *outline
	line     int // of the last row that excelize has been moved to
	date1904 bool
	styles   map[int]numberStyle
	kinds    []Kind
}

func (w *Workbook) openRows(worksheet string) (*workbookRows, error) {
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return nil, w.damaged(err)
	}
	r := &workbookRows{Workbook: w, styles: map[int]numberStyle{}}
	r.date1904 = properties.Date1904 != nil && *properties.Date1904
	r.outline, err = w.openOutline(worksheet)
	if err != nil {
		return nil, w.damaged(err)
	}
	r.values, err = w.file.Rows(worksheet)
	if err != nil {
		r.outline.close()
		return nil, w.damaged(err)
	}
	return r, nil
}

func (r *workbookRows) close() {
	r.outline.close()
	_ = r.values.Close() // it was only read
}

// findHeader reads as far as the header, and reports whether there is one.
func (r *workbookRows) findHeader(s *Sheet, format Format) (bool, error) {
	for range previewRows {
		row, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return false, err
		}
		s.HeaderLine = row.Line
		if s.readHeader(format, row.cells) {
			return true, nil
		}
	}
	return false, nil
}

// next returns the next row that is not empty, or io.EOF.
func (r *workbookRows) next() (Row, error) {
	for {
		shape, err := r.outline.nextRow()
		if errors.Is(err, io.EOF) {
			return Row{}, io.EOF
		}
		if errors.Is(err, errWideRow) {
			return Row{}, r.errorf("row %d has over %d columns or 1 MiB; delete what is not needed", shape.line, maxWorkbookColumns)
		}
		if err != nil {
			return Row{}, r.damaged(err)
		}
		row, err := r.read(shape)
		if err != nil {
			return Row{}, r.damaged(err)
		}
		isFilled := slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" })
		if isFilled || slices.Contains(row.kinds, Uncomputed) {
			return row, nil
		}
	}
}

func (r *workbookRows) read(shape rowShape) (Row, error) {
	for ; r.line < shape.line; r.line++ {
		if !r.values.Next() {
			return Row{}, errors.New("its rows are out of order")
		}
	}
	cells, err := r.values.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return Row{}, err
	}
	r.kinds = r.kinds[:0]
	for i := range cells {
		var cell cellShape
		if i < len(shape.cells) {
			cell = shape.cells[i]
		}
		var kind Kind
		cells[i], kind = r.spell(Trim(cells[i]), cell)
		r.kinds = append(r.kinds, kind)
	}
	for i := range shape.cells {
		// excelize gives "" for a text that it cannot find.
		if shape.cells[i].kind == "s" && shape.cells[i].hasValue && i >= len(cells) && !r.hasTexts() {
			return Row{}, errors.New("its texts are missing")
		}
	}
	return Row{Line: shape.line, Hidden: shape.hidden, cells: cells, kinds: r.kinds}, nil
}

// spell returns a cell's text and kind, given the value as it is stored.
func (r *workbookRows) spell(value string, cell cellShape) (string, Kind) {
	switch {
	case cell.hasFormula && value == "" && (cell.kind != "str" || !cell.hasValue):
		return "", Uncomputed
	case cell.kind == "b" && value != "":
		return strconv.FormatBool(value == "1"), Text
	case cell.kind == "d":
		return strings.TrimSuffix(strings.TrimSuffix(value, "Z"), "T00:00:00"), Date
	case cell.kind != "" && cell.kind != "n":
		return value, Text
	}
	// A spreadsheet shows 15 digits. Those after them are noise, as in 19.989999999999998.
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value, Text
	}
	shown, err := decimal.NewFromString(strconv.FormatFloat(number, 'e', 14, 64))
	if err != nil {
		return value, Text
	}
	text := shown.String()
	style := r.style(cell.style)
	switch {
	case style.isDate:
		return r.spellDate(number, text)
	case style.digits > 1 && IsDigits(text):
		return strings.Repeat("0", max(0, style.digits-len(text))) + text, Text
	}
	return text, Number
}

func (r *workbookRows) spellDate(serial float64, text string) (string, Kind) {
	const lastDay = 2958465 // 31 December 9999
	moment, err := excelize.ExcelDateToTime(serial, r.date1904)
	if err != nil || serial < 1 || serial >= lastDay+1 { // below 1, it is a time with no day
		return text, Number
	}
	return strings.TrimSuffix(moment.Round(time.Second).Format(time.DateTime), " 00:00:00"), Date
}

// numberStyle is what a cell's format makes of a number.
type numberStyle struct {
	isDate bool
	digits int // it is padded with zeros to this many
}

// literalInFormat matches the parts of a number format that stand for themselves, or name a colour or a locale.
var literalInFormat = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)

func (r *workbookRows) style(id int) numberStyle {
	known, found := r.styles[id]
	if found {
		return known
	}
	style, err := r.file.GetStyle(id)
	switch {
	case err != nil: // a spreadsheet shows such a cell as a plain number
		return known
	case style.CustomNumFmt != nil:
		code := literalInFormat.ReplaceAllString(*style.CustomNumFmt, "")
		known.isDate = strings.ContainsAny(strings.ToLower(code), "ymdhs")
		if strings.Trim(code, "0- ") == "" {
			known.digits = strings.Count(code, "0")
		}
	default:
		known.isDate = isBuiltInDateFormat(style.NumFmt)
	}
	r.styles[id] = known
	return known
}

// isBuiltInDateFormat knows the numbers that ECMA-376 gives to formats of dates and times, the Asian ones included.
func isBuiltInDateFormat(id int) bool {
	for _, span := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} {
		if span[0] <= id && id <= span[1] {
			return true
		}
	}
	return false
}
