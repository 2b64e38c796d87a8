package rib

import (
	"context"
	"strings"

	"github.com/dimp/dimp/internal/sheet"
)

// The types of a location in a ShipInfo, and in rib.location.
const (
	storeCode     = "ST"
	warehouseCode = "WH"
	supplierCode  = "SU"
)

// codeOfLetter turns the type that a location has in a schedule into the one that it has here.
var codeOfLetter = map[string]string{storeLetter: storeCode, warehouseLetter: warehouseCode, supplierLetter: supplierCode}

// knownLocation is a row of rib.location. Its type is "" if its file did not say.
type knownLocation struct {
	ID           string `json:"location_id"`
	Type         string `json:"type"`
	Stockholding bool   `json:"stockholding"`
}

var locationFormat = sheet.Format{
	Columns: map[string][]string{
		"location_id":  {"location", "id", "loc"},
		"type":         {"location_type", "loc_type"},
		"stockholding": {"stockholding_ind"},
	},
	Headers: [][]string{{"location_id", "stockholding"}},
	MaxSize: 32 << 20,
}

var yesOrNo = map[string]bool{
	"y": true, "yes": true, "true": true, "1": true,
	"n": false, "no": false, "false": false, "0": false,
}

// readLocations reads a sheet of locations. A row may be repeated, but not contradicted.
func readLocations(path string) ([]knownLocation, error) {
	s, err := sheet.Read(path, locationFormat)
	if err != nil {
		return nil, err
	}
	type key struct{ id, locationType string }
	stockholding := map[key]bool{}
	var all []knownLocation
	for _, row := range s.Rows {
		location, err := readLocation(s, row)
		if err != nil {
			return nil, err
		}
		k := key{location.ID, location.Type}
		earlier, repeated := stockholding[k]
		if repeated && earlier != location.Stockholding {
			return nil, s.Errorf(row.Line, "an earlier row says otherwise of location %s; keep one", s.Cell(row, "location_id"))
		}
		if !repeated {
			stockholding[k] = location.Stockholding
			all = append(all, location)
		}
	}
	if len(all) == 0 {
		return nil, s.Errorf(0, "it has no locations")
	}
	return all, nil
}

func readLocation(s *sheet.Sheet, row sheet.Row) (knownLocation, error) {
	id := s.Cell(row, "location_id")
	if !locationForm.MatchString(id) {
		return knownLocation{}, s.Errorf(row.Line, "the location_id is %.40q; it must have up to 10 letters and digits", id)
	}
	typeCell := s.Cell(row, "type")
	code := codeOfLetter[typeLetters[strings.ToLower(typeCell)]]
	if code == "" && typeCell != "" {
		return knownLocation{}, s.Errorf(row.Line, "the type is %.40q; it must be store, warehouse or vendor", typeCell)
	}
	flag := s.Cell(row, "stockholding")
	stockholding, understood := yesOrNo[strings.ToLower(flag)]
	isBlankSupplier := code == supplierCode && flag == ""
	if !understood && !isBlankSupplier {
		return knownLocation{}, s.Errorf(row.Line, "stockholding is %.40q; it must be Y or N", flag)
	}
	return knownLocation{ID: plainID(id), Type: code, Stockholding: stockholding}, nil
}

// LoadLocations adds and updates locations. The messages that were rejected for
// having no valid combination become due, since a location may be what they lacked.
func (l *Link) LoadLocations(ctx context.Context, path string) (int, error) {
	all, err := readLocations(path)
	if err != nil {
		return 0, err
	}
	err = l.withConsumerLock(ctx, func(tx *transaction) error {
		tx.hospitalChanged = true
		// A location with a type replaces one of its ID that has none, and the other way round.
		_, err := tx.Exec(ctx, `
			with loaded as (
				select * from json_populate_recordset(null::rib.location, $1)
			), replaced as (
				delete from rib.location l using loaded
				where l.location_id = loaded.location_id and l.type <> loaded.type and '' in (l.type, loaded.type)
			), due as (
				update rib.hospital set next_attempt_at = now() where error_code = $2
			)
			insert into rib.location select * from loaded
			on conflict (location_id, type) do update set stockholding = excluded.stockholding`,
			all, codeNoValidCombination)
		return err
	})
	return len(all), err
}
