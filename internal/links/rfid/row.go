package rfid

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/sheet"
)

// encoder checks rows, and writes them as lines for COPY into the table seen.
type encoder struct {
	*Link
	lines []byte
	// The last date, since many rows in turn have the same.
	dateText, date string
}

const null = `\N`

var escaped = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace

const seenTable = `create temporary table seen (id bigint, epc text collate "C", gtin text collate "C", item_id text collate "C",
	location_id bigint, location_type smallint, zone_id bigint, read_at timestamptz, present boolean, failure json) on commit drop`

// add takes a row with its ID in the inbound table, or with a negative one that only orders it.
func (e *encoder) add(id int64, cells []string) {
	epc, gtin, decoded := decode(cells[atEPC])
	if !decoded {
		epc, gtin = escaped(cells[atEPC]), null
	}
	fields := [...]string{epc, gtin, null, null, null, null, null, null, null}
	if err := e.check(cells, decoded); err != nil {
		failure, _ := json.Marshal(append(cells[:cellCount:cellCount], err.Error())) // texts cannot fail
		fields[8] = escaped(string(failure))
	} else {
		fields[2], fields[3], fields[4], fields[6] = escaped(cells[atItem]), cells[atLocation], cells[atLocationType], e.date
		if fields[7] = strconv.FormatBool(!strings.EqualFold(cells[atAction], deleteAction)); cells[atZone] != "" {
			fields[5] = cells[atZone]
		}
	}
	e.lines = strconv.AppendInt(e.lines, id, 10)
	for _, field := range fields {
		e.lines = append(append(e.lines, '\t'), field...)
	}
	e.lines = append(e.lines, '\n')
}

func spoilt(cell string) bool {
	return strings.ContainsAny(cell, "+#") && (sheet.Rounded(cell) || sheet.Failed(cell))
}

func (e *encoder) check(cells []string, decoded bool) error {
	wrong := func(at int, want string) error {
		return fmt.Errorf("the %s is %.60q; %s", format.Order[at], cells[at], want)
	}
	switch action := cells[atAction]; {
	case action != "" && !strings.EqualFold(action, replaceAction) && !strings.EqualFold(action, deleteAction):
		return wrong(atAction, "it must be REPLACE or DELETE")
	case cells[atEPC] == "" || len(cells[atEPC]) > 256:
		return wrong(atEPC, "it must have 1 to 256 characters")
	case !decoded && spoilt(cells[atEPC]):
		return wrong(atEPC, "a spreadsheet has spoilt it, so export the column as text")
	case !decoded && e.Strict:
		return wrong(atEPC, "it must be an SGTIN-96, in hex or as a URI")
	case cells[atItem] == "" || len(cells[atItem]) > 25:
		return wrong(atItem, "it must have 1 to 25 characters")
	case spoilt(cells[atItem]):
		return wrong(atItem, "a spreadsheet has spoilt it, so export the column as text")
	case !isDigits(cells[atLocation]) || len(cells[atLocation]) > 10:
		return wrong(atLocation, "it must have 1 to 10 digits")
	case cells[atLocationType] != "1" && cells[atLocationType] != "2":
		return wrong(atLocationType, "it must be 1 for a store or 2 for a warehouse")
	case cells[atZone] != "" && (!isDigits(cells[atZone]) || len(cells[atZone]) > 15):
		return wrong(atZone, "it must be empty, or have up to 15 digits")
	case cells[atDate] == "":
		e.dateText, e.date = "", null
	case cells[atDate] != e.dateText:
		date, err := e.parseDate(cells[atDate])
		if err != nil {
			return wrong(atDate, err.Error())
		}
		e.dateText, e.date = cells[atDate], date.UTC().Format(time.RFC3339Nano)
	}
	return nil
}

var dateForm = regexp.MustCompile(`(?i)^(\d{1,4})([-/.])(\d{1,2})[-/.](\d{1,4})(?:(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)?(Z|[+-]\d\d(?::?\d\d)?)?)?$`)

func (l *Link) parseDate(text string) (time.Time, error) {
	advice := "write it like 06-30-2026 18:00 or 2026-06-30 18:00:00, or set rfid_date_order to dmy"
	if l.DayFirst {
		advice = "write it like 30-06-2026 18:00 or 2026-06-30 18:00:00, or set rfid_date_order to mdy"
	}
	p := dateForm.FindStringSubmatch(text)
	if p == nil {
		return time.Time{}, errors.New(advice)
	}
	year, month, day := p[4], p[1], p[3]
	switch {
	case len(p[1]) == 4:
		year, month, day = p[1], p[3], p[4]
	case l.DayFirst:
		month, day = day, month
	case p[2] == ".": // which those who write it so would read the other way
		return time.Time{}, errors.New(advice)
	}
	layout, clock := "15:4:5", ""
	if p[8] != "" {
		layout = "3:4:5PM"
	}
	for i, part := range p[5:8] {
		clock += ":"[:min(i, 1)] + cmp.Or(part, "0")
	}
	offset := strings.ReplaceAll(strings.ToUpper(p[9]), ":", "")
	layout += "Z0700"[:min(len(offset), 5)]
	if offset == "Z" {
		layout += "07"
	}
	date, err := time.ParseInLocation("2006-1-2 "+layout, year+"-"+month+"-"+day+" "+clock+strings.ToUpper(p[8])+offset, l.Zone)
	if err != nil || date.Year() < 1900 {
		return date, errors.New(advice)
	}
	return date, nil
}
