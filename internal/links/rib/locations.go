package rib

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/sheet"
)

type place struct {
	ID           string `json:"location_id"`
	Type         string `json:"type"`
	Stockholding bool   `json:"stockholding"`
}

var locationFormat = sheet.Format{
	Columns: map[string][]string{"location_id": {"location", "id", "loc"}, "type": {"location_type", "loc_type"}, "stockholding": {"stockholding_ind"}},
	Headers: [][]string{{"location_id", "stockholding"}}, MaxSize: 32 << 20,
}

var flags = map[string]bool{"y": true, "yes": true, "true": true, "1": true, "n": false, "no": false, "false": false, "0": false}

func readLocations(path string) (all []place, _ error) {
	s, err := sheet.Read(path, locationFormat)
	if err != nil {
		return nil, err
	}
	seen := map[[2]string]bool{}
	for _, row := range s.Rows {
		id, typ, flag := s.Cell(row, "location_id"), s.Cell(row, "type"), s.Cell(row, "stockholding")
		p := place{ID: plainID(id), Type: map[string]string{"S": "ST", "W": "WH", "V": "SU"}[typeLetters[strings.ToLower(typ)]]}
		holds, known := flags[strings.ToLower(flag)]
		before, twice := seen[[2]string{p.ID, p.Type}]
		switch p.Stockholding = holds; {
		case !locationForm.MatchString(id):
			return nil, s.Errorf(row.Line, "the location_id is %.40q; it must have up to 10 letters and digits", id)
		case p.Type == "" && typ != "":
			return nil, s.Errorf(row.Line, "the type is %.40q; it must be store, warehouse or vendor", typ)
		case !known && (p.Type != "SU" || flag != ""):
			return nil, s.Errorf(row.Line, "stockholding is %.40q; it must be Y or N", flag)
		case twice && before != holds:
			return nil, s.Errorf(row.Line, "an earlier row says otherwise of location %s; keep one", id)
		case !twice:
			all, seen[[2]string{p.ID, p.Type}] = append(all, p), holds
		}
	}
	if all == nil {
		return nil, s.Errorf(0, "it has no locations")
	}
	return all, nil
}

// LoadLocations adds and updates locations, and makes the rejected messages due for another try.
func (l *Link) LoadLocations(ctx context.Context, path string) (int, error) {
	all, err := readLocations(path)
	if err != nil {
		return 0, err
	}
	return len(all), l.consuming(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			with sent as (select * from json_populate_recordset(null::rib.location, $1)),
			vague as (delete from rib.location l using sent s where l.location_id = s.location_id and l.type <> s.type and '' in (l.type, s.type)),
			due as (update rib.hospital set next_attempt_at = now() where message is not null and strpos(error, $2) > 0)
			insert into rib.location select * from sent on conflict (location_id, type) do update set stockholding = excluded.stockholding`, all, "no valid combination")
		return err
	})
}
