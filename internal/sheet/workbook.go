package sheet

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/dimp/dimp/internal/ziplimit"
)

// The limits of a workbook. Its file, and all parts but the worksheets and their texts, are kept in memory.
const (
	maxWorkbookBytes   = 64 << 20
	maxExpandedBytes   = 512 << 20
	maxOtherPartsBytes = 64 << 20
	maxWorkbookParts   = 10_000
	maxWorkbookRatio   = 100
	maxWorkbookColumns = 1000

	// largestPartInMemory is the size from which excelize unpacks a worksheet into a temporary file.
	largestPartInMemory = 1 << 20
)

const saveAsCSV = "save the worksheet as CSV, which has no such limit"

// Workbook is an open .xlsx file.
type Workbook struct {
	name  string
	file  *excelize.File
	parts []*zip.File
}

// OpenWorkbook reads a workbook of some size. A fault in it is an *Error.
func OpenWorkbook(name string, from io.Reader, size int64) (*Workbook, error) {
	w := &Workbook{name: name}
	if size > maxWorkbookBytes {
		return nil, w.errorf("the workbook is larger than the limit of %s; %s", humanize.IBytes(maxWorkbookBytes), saveAsCSV)
	}
	content, err := io.ReadAll(io.LimitReader(from, maxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	if err := w.listParts(content); err != nil {
		return nil, err
	}
	w.file, err = excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		RawCellValue: true, UnzipSizeLimit: maxExpandedBytes, UnzipXMLSizeLimit: largestPartInMemory,
	})
	if err != nil {
		w.Close()
		return nil, w.damaged(err)
	}
	return w, nil
}

// Close removes the workbook's temporary files.
func (w *Workbook) Close() {
	if w.file != nil {
		_ = w.file.Close() // it was only read
	}
}

func (w *Workbook) errorf(format string, args ...any) *Error {
	return (&Sheet{File: w.name}).Errorf(0, format, args...)
}

func (w *Workbook) damaged(cause error) error {
	return w.errorf("the workbook is damaged (%.200v); open it in a spreadsheet and save it again as .xlsx", cause)
}

// listParts reads the workbook's directory, and holds the sizes that it declares to the limits.
func (w *Workbook) listParts(content []byte) (err error) {
	limits := ziplimit.Limits{Entries: maxWorkbookParts, ExpandedSize: maxExpandedBytes, Ratio: maxWorkbookRatio}
	w.parts, err = limits.Open(bytes.NewReader(content), int64(len(content)))
	if _, tooMany := errors.AsType[*ziplimit.EntriesError](err); err != nil && !tooMany {
		return w.errorf("it is not a whole workbook; if it has a password or is an old .xls file, save it as .xlsx with no password")
	}
	if err == nil {
		err = limits.Check(w.parts, int64(len(content)))
	}
	if err == nil {
		limits.ExpandedSize = maxOtherPartsBytes
		err = limits.Check(slices.DeleteFunc(slices.Clone(w.parts), isStreamed), int64(len(content)))
	}
	if err != nil {
		return w.errorf("the workbook is past a limit: %v; %s", err, saveAsCSV)
	}
	return nil
}

// isStreamed reports whether excelize reads a part from a temporary file, if it is large.
func isStreamed(part *zip.File) bool {
	name := strings.ToLower(part.Name)
	return strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
}

// Scan is Sheet.Scan for a workbook. It reads the worksheet with a name or, with "",
// the one visible worksheet that has a header.
func (w *Workbook) Scan(s *Sheet, worksheet string, format Format, visit func(Row) error) error {
	worksheet, err := w.choose(worksheet, format)
	if err != nil {
		return err
	}
	s.Worksheet = worksheet
	rows, err := w.openRows(worksheet)
	if err != nil {
		return err
	}
	defer rows.close()
	found, err := rows.findHeader(s, format)
	if err != nil {
		return err
	}
	if !found {
		return s.noHeaderError(format, "")
	}
	if err := s.checkHeader(s.HeaderLine); err != nil {
		return err
	}
	for {
		row, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if slices.Equal(row.cells, s.Headings) { // as where sheets have been pasted together
			continue
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (w *Workbook) choose(wanted string, format Format) (string, error) {
	names := w.file.GetSheetList()
	if wanted != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
		if i < 0 {
			return "", w.errorf("the workbook has no worksheet %q; it has %.200q", wanted, strings.Join(names, ", "))
		}
		return names[i], nil
	}
	var fitting []string
	for _, name := range names {
		if visible, _ := w.file.GetSheetVisible(name); !visible {
			continue
		}
		found, err := w.hasHeader(name, format)
		if err != nil {
			return "", err
		}
		if found {
			fitting = append(fitting, name)
		}
	}
	switch len(fitting) {
	case 0:
		return "", (&Sheet{File: w.name}).noHeaderError(format, "")
	case 1:
		return fitting[0], nil
	}
	return "", w.errorf("the worksheets %q and %q both have a header, and only one is read; "+
		"save each in a file of its own, or name one with --worksheet", fitting[0], fitting[1])
}

func (w *Workbook) hasHeader(worksheet string, format Format) (bool, error) {
	rows, err := w.openRows(worksheet)
	if err != nil {
		return false, err
	}
	defer rows.close()
	return rows.findHeader(&Sheet{}, format)
}
