package diff

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/sheet"
)

// DifferenceList is some of the differences, and the counts of all.
type DifferenceList struct {
	Differences []Difference `json:"differences"`
	// Total counts the rows that differ, and Types the records.
	Total int    `json:"total"`
	Types Totals `json:"types"`
}

// Page returns a part of the differences.
func (s Source) Page(page paging.Page) (*DifferenceList, error) {
	list := &DifferenceList{Differences: []Difference{}}
	totals, err := s.Each(func(d Difference) error {
		if list.Total >= page.Offset && len(list.Differences) < page.Limit {
			list.Differences = append(list.Differences, d)
		}
		list.Total++
		return nil
	})
	list.Types = totals
	return list, err
}

// WriteJSON writes all the differences as one line of JSON, which is that of a DifferenceList.
func (s Source) WriteJSON(to io.Writer) (Totals, error) {
	fmt.Fprint(to, `{"differences":[`)
	total := 0
	totals, err := s.Each(func(d Difference) error {
		encoded, err := json.Marshal(d)
		if err != nil {
			return err
		}
		if total > 0 {
			fmt.Fprint(to, ",")
		}
		total++
		_, err = to.Write(encoded)
		return err
	})
	if err != nil {
		return nil, err
	}
	types, err := json.Marshal(totals)
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(to, `],"total":%d,"types":%s}`+"\n", total, types)
	return totals, err
}

// The headings of the two values in CSV, for a question to the journal and for a verification.
var (
	OldAndNew      = [2]string{"old", "new"}
	StoreAndBundle = [2]string{"store", "bundle"}
)

// WriteCSV writes all the differences. Unless plain is set, a cell that a spreadsheet would compute or round is marked as text.
func (s Source) WriteCSV(to io.Writer, sides [2]string, plain bool) (Totals, error) {
	header := []string{"type", "record", "key", "action", "part", "field", sides[0], sides[1]}
	text := func(cell string) string { return cell }
	if !plain {
		text = sheet.AsText
		header[0] = "\ufeff" + header[0] // by this mark a spreadsheet knows UTF-8
	}
	writer := csv.NewWriter(to)
	writer.UseCRLF = true
	if err := writer.Write(header); err != nil {
		return nil, err
	}
	totals, err := s.Each(func(d Difference) error {
		for _, line := range d.Lines() {
			cells := []string{d.Type, d.Record, text(d.Key), string(d.Action), d.Part(), line.Field, text(line.Old), text(line.New)}
			if err := writer.Write(cells); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	writer.Flush()
	return totals, writer.Error()
}

// Spool has write fill a temporary file, and returns that, ready to be read. So a slow reader
// holds neither a connection nor the import lock, and never gets half a list. The caller must close it.
func Spool(write func(io.Writer) error) (io.ReadCloser, error) {
	file, err := os.CreateTemp("", "dimp-")
	if err != nil {
		return nil, err
	}
	if err := fill(file, write); err != nil {
		_ = file.Close() // the first error is the one to report
		return nil, err
	}
	return file, nil
}

func fill(file *os.File, write func(io.Writer) error) error {
	// With no name, the file is gone once it is closed, even by a crash.
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10) // it keeps its first error for Flush
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	_, err := file.Seek(0, io.SeekStart)
	return err
}
