package rfid

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/dimp/dimp/internal/sheet"
)

// encoder checks rows, and writes them as lines for COPY into the table seen.
type encoder struct {
	*Link
	lines []byte
	// The last date as it was written, and as it is encoded. Many rows in turn have the same.
	lastDateCell, lastDate string
	lastFailure            error
}

// null is how COPY's text format writes a null.
const null = `\N`

var escapeForCopy = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace

// add encodes a row. Its ID is the one that it has in the inbound table, or a negative one if it is from a file.
func (e *encoder) add(id int64, cells []string) {
	epc, gtin := spell(cells[atEPC])
	isSGTIN := gtin != ""
	if !isSGTIN {
		epc = escapeForCopy(epc)
		gtin = null
	}
	if err := e.check(cells, isSGTIN); err != nil {
		e.addFailure(id, epc, gtin, cells, err)
		return
	}
	readAt, err := e.encodeDate(cells)
	if err != nil {
		e.addFailure(id, epc, gtin, cells, err)
		return
	}
	zone := cells[atZone]
	if zone == "" {
		zone = null
	}
	present := strconv.FormatBool(!strings.EqualFold(cells[atAction], deleteAction))
	item := escapeForCopy(width.Fold.String(cells[atItem])) // some keyboards type full-width digits
	e.addLine(id, epc, gtin, item, cells[atLocation], cells[atLocationType], zone, readAt, present, null)
}

// addFailure encodes a row that has failed. It keeps its EPC, so that its tag is not taken for lost.
// The column failure gets a JSON array of its cells, followed by the cause.
func (e *encoder) addFailure(id int64, epc, gtin string, cells []string, cause error) {
	e.lastFailure = cause
	failure, _ := json.Marshal(append(cells[:cellCount:cellCount], cause.Error())) // strings cannot fail
	e.addLine(id, epc, gtin, null, null, null, null, null, null, escapeForCopy(string(failure)))
}

func (e *encoder) addLine(id int64, fields ...string) {
	e.lines = strconv.AppendInt(e.lines, id, 10)
	for _, field := range fields {
		e.lines = append(e.lines, '\t')
		e.lines = append(e.lines, field...)
	}
	e.lines = append(e.lines, '\n')
}

// isSpoilt reports whether a spreadsheet has rounded a cell, or put an error in its place.
func isSpoilt(cell string) bool {
	// Both leave a + or a #, and it is quicker to look for those first.
	return strings.ContainsAny(cell, "+#") && (sheet.Rounded(cell) || sheet.Failed(cell))
}

func badCell(cells []string, at int, remedy string) error {
	return fmt.Errorf("the %s is %.60q; %s", format.Order[at], cells[at], remedy)
}

// check returns the first fault among a row's cells, apart from its date.
func (e *encoder) check(cells []string, isSGTIN bool) error {
	const spoilt = "a spreadsheet has spoilt it, so export the column as text"
	action := cells[atAction]
	switch {
	case action != "" && !strings.EqualFold(action, replaceAction) && !strings.EqualFold(action, deleteAction):
		return badCell(cells, atAction, "it must be REPLACE or DELETE")
	case cells[atEPC] == "" || len(cells[atEPC]) > 256:
		return badCell(cells, atEPC, "it must have 1 to 256 characters")
	case !isSGTIN && isSpoilt(cells[atEPC]):
		return badCell(cells, atEPC, spoilt)
	case !isSGTIN && e.Strict:
		return badCell(cells, atEPC, "it must be an SGTIN-96 or SGTIN-198, in hex or as a URI")
	case cells[atItem] == "" || len(cells[atItem]) > 25:
		return badCell(cells, atItem, "it must have 1 to 25 characters")
	case isSpoilt(cells[atItem]):
		return badCell(cells, atItem, spoilt)
	case !sheet.IsDigits(cells[atLocation]) || len(cells[atLocation]) > 10:
		return badCell(cells, atLocation, "it must have 1 to 10 digits")
	case cells[atLocationType] != "1" && cells[atLocationType] != "2":
		return badCell(cells, atLocationType, "it must be 1 for a store or 2 for a warehouse")
	case cells[atZone] != "" && (!sheet.IsDigits(cells[atZone]) || len(cells[atZone]) > 15):
		return badCell(cells, atZone, "it must be empty, or have up to 15 digits")
	}
	return nil
}

func (e *encoder) encodeDate(cells []string) (string, error) {
	cell := cells[atDate]
	if cell == "" {
		return null, nil
	}
	if cell != e.lastDateCell {
		date, err := e.parseDate(cell)
		if err != nil {
			return "", badCell(cells, atDate, err.Error())
		}
		e.lastDateCell = cell
		e.lastDate = date.UTC().Format(time.RFC3339Nano)
	}
	return e.lastDate, nil
}
