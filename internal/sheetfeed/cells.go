package sheetfeed

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dimp/dimp/internal/localtime"
	"github.com/dimp/dimp/internal/sheet"
)

// Clear is what a cell holds in order to clear a stored value.
const Clear = "(clear)"

// cell is one value of a row.
type cell struct {
	// value is as XML spells it. If the cell is bad, it is as it was typed.
	value string
	bad   bool
	time  time.Time // in a column of moments
}

// isSent reports whether the cell changes anything.
func (c cell) isSent() bool { return c.value != "" && !c.bad }

// cellReader reads the cells of one sheet.
type cellReader struct {
	numbers sheet.NumberReader
	dates   sheet.DateReader
	zone    *time.Location
	now     time.Time
}

const retype = "format the column as text, and enter it again"

// read reads a cell that is not empty. An error, or a warning, completes a sentence that quotes the cell.
func (r *cellReader) read(c *Column, typed string, kind sheet.Kind) (_ cell, warning string, err error) {
	if err := checkAnyCell(c, typed, kind); err != nil {
		return cell{}, "", err
	}
	if typed[0] == '(' && strings.EqualFold(typed, Clear) {
		if !c.canBeCleared() {
			return cell{}, "", errors.New("but this column cannot be cleared")
		}
		return cell{value: Clear}, "", nil
	}
	value := typed
	switch c.kind {
	case code:
		err = checkCode(typed, kind)
	case barcode:
		value, warning, err = readBarcode(typed, kind)
	case whole:
		value, err = r.readWhole(typed, kind)
	case amount, quantity:
		value, err = r.numbers.Read(typed, kind)
	case flag:
		value, err = readFlag(typed)
	case choice:
		value, err = readChoice(typed, c.choices)
	case moment:
		read, err := r.readMoment(typed, kind, c == ends)
		return read, "", err
	}
	return cell{value: value}, warning, err
}

func (c *Column) canBeCleared() bool {
	return c.level != ofRow && !c.IsKey()
}

// checkAnyCell refuses what is wrong in a column of any kind.
func checkAnyCell(c *Column, typed string, kind sheet.Kind) error {
	switch {
	case typed[0] == '#' && (sheet.Failed(typed) || strings.Trim(typed, "#") == "" && len(typed) > 2):
		return errors.New("which is a spreadsheet's error, and no value; mend the cell")
	case kind == sheet.Date && c.kind != moment:
		return errors.New("since the spreadsheet has made a date of it; " + retype)
	case hasControl(typed, c.kind == longText):
		return errors.New("which holds a line break or another control character; type the cell again")
	}
	return nil
}

// hasControl reports whether a text has a character that XML or a till cannot take.
func hasControl(text string, allowLayout bool) bool {
	for _, r := range text {
		switch {
		case ' ' <= r && r <= '~', allowLayout && (r == '\n' || r == '\t'):
		case unicode.IsControl(r), r == unicode.ReplacementChar, r == 0xFFFE, r == 0xFFFF:
			return true
		}
	}
	return false
}

// checkCode refuses an identifier that a spreadsheet has changed.
func checkCode(typed string, kind sheet.Kind) error {
	const exactDigits = 15 // of a spreadsheet's number
	isDigits := sheet.IsDigits(typed)
	switch {
	case isDigits && kind == sheet.Number && len(typed) > exactDigits,
		!isDigits && strings.ContainsAny(typed, "eE") && sheet.Rounded(typed):
		return errors.New("which a spreadsheet has rounded; " + retype)
	case !isDigits && sheet.Reformatted(typed) && (kind != sheet.Text || strings.HasSuffix(typed, ".0")):
		return errors.New("which looks like a spreadsheet's spelling of a number; " + retype)
	}
	return nil
}

// readBarcode looks for the two things that a spreadsheet does to a barcode which it takes for a number.
func readBarcode(typed string, kind sheet.Kind) (value, warning string, err error) {
	if err := checkCode(typed, kind); err != nil || kind == sheet.Text || !sheet.IsDigits(typed) || typed[0] == '0' {
		return typed, "", err
	}
	// Once 4006381333931 has been saved as 4.00638E+12, it opens as 4006380000000.
	const shownDigits, upcDigits = 6, 12
	looksRounded := len(typed) >= upcDigits && len(strings.TrimRight(typed, "0")) <= shownDigits
	isUsualLength := len(typed) == 8 || len(typed) >= upcDigits
	lacksZeros := (len(typed) == upcDigits-1 || len(typed) == upcDigits-2) && hasCheckDigit(typed)
	switch {
	case looksRounded && (kind == sheet.Number || !hasCheckDigit(typed)):
		return "", "", errors.New("which a spreadsheet seems to have rounded; " + retype)
	case lacksZeros && kind == sheet.Number:
		return fmt.Sprintf("%012s", typed), "has numbers that had lost their leading zeros, as their check digits show; " +
			"they were given 12 digits", nil
	case lacksZeros || len(typed) == 7 && hasCheckDigit(typed), kind == sheet.Number && !isUsualLength:
		return typed, "has short barcodes that may have lost their leading zeros; they were stored as they are. " +
			"If so, " + retype, nil
	}
	return typed, "", nil
}

// hasCheckDigit reports whether some digits end in GS1's check digit.
func hasCheckDigit(digits string) bool {
	sum := 0
	for fromEnd := range len(digits) {
		weight := 1 + 2*(fromEnd%2)
		sum += weight * int(digits[len(digits)-1-fromEnd]-'0')
	}
	return sum%10 == 0
}

func (r *cellReader) readWhole(typed string, kind sheet.Kind) (string, error) {
	value, err := r.numbers.Read(typed, kind)
	integer, fraction, _ := strings.Cut(value, ".")
	if err != nil || strings.Trim(fraction, "0") != "" {
		return "", errors.New("which is not a whole number")
	}
	return integer, nil
}

func readFlag(typed string) (string, error) {
	switch strings.ToLower(typed) {
	case "yes", "y", "true", "t", "1", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "sí":
		return "true", nil
	case "no", "n", "false", "f", "0", "0.0", "falsch", "nein", "faux", "non", "falso":
		return "false", nil
	}
	return "", errors.New("which is neither yes nor no")
}

func readChoice(typed string, choices []string) (string, error) {
	chosen, found := choose(typed, choices)
	if !found {
		return "", errors.New("which is not " + alternatives(choices))
	}
	return chosen, nil
}

// choose finds a word among some, in any letter case and with any spaces or hyphens.
func choose(typed string, choices []string) (string, bool) {
	for _, choice := range choices {
		if typed == choice || sheet.SameHeading(typed, choice) {
			return choice, true
		}
	}
	return "", false
}

// readMoment reads a start or an end. An end with no time is the last second of its day.
func (r *cellReader) readMoment(typed string, kind sheet.Kind, isEnd bool) (cell, error) {
	if strings.EqualFold(typed, "now") {
		return r.cellOf(r.now, isEnd), nil
	}
	if kind == sheet.Number {
		return cell{}, errors.New("which is a number; format the cell as a date")
	}
	read, err := r.dates.Read(typed, kind)
	if err != nil {
		return cell{}, err
	}
	at := read.Time
	switch {
	case read.HasZone:
	case read.HasTime || !isEnd:
		at = localtime.Moment(at, r.zone, isEnd)
	default:
		at = localtime.Moment(at.AddDate(0, 0, 1), r.zone, false).Add(-time.Second)
	}
	return r.cellOf(at, isEnd), nil
}

func (r *cellReader) cellOf(at time.Time, isEnd bool) cell {
	at = at.Truncate(time.Microsecond).In(r.zone)
	return cell{value: SpellMoment(at, r.zone, isEnd), time: at}
}

// SpellMoment writes a start or an end as briefly as can be read back exactly.
func SpellMoment(at time.Time, zone *time.Location, isEnd bool) string {
	at = at.In(zone)
	wall := time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), time.UTC)
	day := wall.Truncate(24 * time.Hour)
	wholeDay := localtime.Moment(day, zone, false)
	if isEnd {
		wholeDay = localtime.Moment(day.AddDate(0, 0, 1), zone, false).Add(-time.Second)
	}
	const clock = "2006-01-02 15:04:05.999999"
	switch {
	case at.Equal(wholeDay):
		return at.Format(time.DateOnly)
	case at.Equal(localtime.Moment(wall, zone, isEnd)):
		return at.Format(clock)
	}
	return at.Format(clock + "Z07:00") // the clocks show this time twice
}
