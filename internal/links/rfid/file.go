package rfid

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

// The places of a row's cells, as in the inbound table.
const (
	atAction = iota
	atEPC
	atItem
	atLocation
	atLocationType
	atZone
	atDate
	atFile
	atLine
	cellCount
)

const replaceAction, deleteAction = "REPLACE", "DELETE"

var format = sheet.Format{
	Order: []string{"action", "epc", "item_id", "location_id", "location_type", "zone_id", "event_date"}, Least: atZone,
	Columns: map[string][]string{
		"action": {"bdi_dataset_action", "dataset_action"}, "epc": {"tag"}, "item_id": {"item", "sku"}, "location_id": {"location", "store", "store_id"},
		"location_type": {"type"}, "zone_id": {"zone"}, "event_date": {"date", "read_at"},
	},
	Headers: [][]string{{"epc", "item_id", "location_id"}},
}

// readFile refuses a file that is empty, is cut short or has more than one action. Other faults are its rows' own.
func readFile(name string, text io.Reader, each func(cells []string) error) error {
	s, cells := &sheet.Sheet{File: name}, make([]string, cellCount)
	var places []int
	var first string
	var end lastByte
	err := s.Scan(io.TeeReader(text, &end), format, func(row sheet.Row) error {
		for len(places) < len(format.Order) {
			places = append(places, s.Index(format.Order[len(places)]))
		}
		for i, place := range places {
			cells[i] = row.At(place)
		}
		action := cmp.Or(strings.ToUpper(cells[atAction]), replaceAction)
		switch first = cmp.Or(first, action); {
		case action != replaceAction && action != deleteAction:
			return s.Errorf(row.Line, "the action is %.40q; it must be REPLACE or DELETE, and REPLACE stands for UPDATE too", cells[atAction])
		case action != first:
			return s.Errorf(row.Line, "the action is %s, and the rows above have %s; give each action a file of its own", action, first)
		}
		cells[atAction], cells[atFile], cells[atLine] = action, name, strconv.Itoa(row.Line)
		return each(cells)
	})
	if err == nil && first == "" {
		return s.Errorf(0, "it has no rows; have it sent again, or leave it out")
	} else if err == nil && cells[atLocationType] == "" && end >= ' ' {
		return s.Errorf(0, "it stops in the middle of line %s, so tags may be missing; have it sent again", cells[atLine])
	}
	return err
}

type lastByte byte

func (l *lastByte) Write(b []byte) (int, error) {
	*l = lastByte(b[len(b)-1])
	return len(b), nil
}
