package rtlog

import (
	"errors"
	"io"
	"strconv"
	"time"
)

// errEmptyFile says that a file would have had no transaction. Such a file is not kept.
var errEmptyFile = errors.New("nothing to write")

// fileWriter writes one RTLog, and numbers its lines. The FHEAD goes out with the first transaction.
type fileWriter struct {
	to      io.Writer
	mapping mapping
	day     storeDay
	created time.Time
	lines   int
}

// writeTransaction writes the records from a THEAD to its TTAIL.
func (w *fileWriter) writeTransaction(records *recordList) error {
	if w.lines == 0 {
		if err := w.write(w.mapping.fileHead(w.day, w.created)); err != nil {
			return err
		}
	}
	return w.write(records)
}

// reopenIfClosed starts a file of a day that had been closed.
func (w *fileWriter) reopenIfClosed(progress dayProgress) error {
	if !progress.closed {
		return nil
	}
	return w.writeTransaction(w.mapping.serverTransaction("REOPEN", progress.files+1, "", w.created))
}

// finish writes the FTAIL, or returns errEmptyFile.
func (w *fileWriter) finish() error {
	if w.lines == 0 {
		return errEmptyFile
	}
	tail := &recordList{layout: w.mapping.layout}
	tail.add("FTAIL").set("record_count", strconv.Itoa(w.lines-1)) // all but FHEAD and FTAIL
	return w.write(tail)
}

func (w *fileWriter) write(list *recordList) error {
	if list.err != nil {
		return list.err
	}
	for _, r := range list.records {
		w.lines++
		const numberWidth = 10
		number := r.line[typeWidth : typeWidth+numberWidth]
		copy(number, zeros)
		putDigits(number, int64(w.lines))
		if _, err := w.to.Write(append(r.line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

func (m mapping) fileHead(day storeDay, created time.Time) *recordList {
	list := &recordList{layout: m.layout}
	head := list.add("FHEAD")
	head.set("file_type", "RTLG")
	head.set("created", created.Format(stampLayout))
	head.set("business_date", day.Date.Format(dayLayout))
	head.set("location", m.codes.location(day.Store))
	head.set("origin_system", m.codes.lookup("file", "origin"))
	return list
}
