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

const (
	replaceAction = "REPLACE"
	deleteAction  = "DELETE"
)

var format = sheet.Format{
	Columns: map[string][]string{
		"action":        {"bdi_dataset_action", "dataset_action"},
		"epc":           {"tag"},
		"item_id":       {"item", "sku"},
		"location_id":   {"location", "store", "store_id"},
		"location_type": {"type"},
		"zone_id":       {"zone"},
		"event_date":    {"date", "read_at"},
	},
	Headers: [][]string{{"epc", "item_id", "location_id"}},
	Order:   []string{"action", "epc", "item_id", "location_id", "location_type", "zone_id", "event_date"},
	Least:   atZone, // the zone and the date may be left out
}

// readFile gives each the cells of a file's rows. It refuses a file that is empty, is cut short
// or has more than one action. Any other fault fails only its row, when that is encoded.
func readFile(name string, text io.Reader, each func(cells []string) error) error {
	s := &sheet.Sheet{File: name}
	cells := make([]string, cellCount)
	var places []int // where the file has each column
	var fileAction string
	var end lastByte
	err := s.Scan(io.TeeReader(text, &end), format, func(row sheet.Row) error {
		if places == nil {
			for _, column := range format.Order {
				places = append(places, s.Index(column))
			}
		}
		for i, place := range places {
			cells[i] = row.At(place)
		}
		action := cmp.Or(strings.ToUpper(cells[atAction]), replaceAction)
		if action != replaceAction && action != deleteAction {
			return s.Errorf(row.Line, "the action is %.40q; it must be REPLACE or DELETE, and REPLACE stands for UPDATE too",
				cells[atAction])
		}
		if fileAction == "" {
			fileAction = action
		}
		if action != fileAction {
			return s.Errorf(row.Line, "the action is %s, and the rows above have %s; give each action a file of its own",
				action, fileAction)
		}
		cells[atAction] = action
		cells[atFile] = name
		cells[atLine] = strconv.Itoa(row.Line)
		return each(cells)
	})
	if err != nil {
		return err
	}
	if fileAction == "" {
		return s.Errorf(0, "it has no rows; have it sent again, or leave it out")
	}
	// A last row that lacks both its line break and a cell that it needs has been cut short.
	endsMidLine := end >= ' '
	if endsMidLine && cells[atLocationType] == "" {
		return s.Errorf(0, "it stops in the middle of line %s, so tags may be missing; have it sent again", cells[atLine])
	}
	return nil
}

// lastByte keeps the last byte that is written to it.
type lastByte byte

func (l *lastByte) Write(b []byte) (int, error) {
	*l = lastByte(b[len(b)-1])
	return len(b), nil
}
