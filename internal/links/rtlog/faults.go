package rtlog

import "fmt"

// maxListedFaults keeps the report on a thoroughly broken file small.
const maxListedFaults = 1000

// Fault is something wrong at a line of a file.
type Fault struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Faults lists the first faults that were found, and counts all of them.
type Faults struct {
	Errors     []Fault `json:"errors"`
	ErrorCount int     `json:"error_count"`
}

// noFaults returns a list that is [] in JSON, and not null.
func noFaults() Faults { return Faults{Errors: []Fault{}} }

func (f *Faults) add(file string, line int, format string, args ...any) {
	f.ErrorCount++
	if len(f.Errors) < maxListedFaults {
		f.Errors = append(f.Errors, Fault{File: file, Line: line, Message: fmt.Sprintf(format, args...)})
	}
}
