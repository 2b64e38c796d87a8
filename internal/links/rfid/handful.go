package rfid

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/sheet"
)

// Read is one tag, as the route for a handful takes it.
type Read struct {
	Action       string `json:"action,omitempty" doc:"REPLACE, which is the default, or DELETE"`
	EPC          string `json:"epc"`
	ItemID       string `json:"item_id"`
	LocationID   int64  `json:"location_id"`
	LocationType int    `json:"location_type,omitempty" doc:"1 for a store, which is the default, or 2 for a warehouse"`
	ZoneID       int64  `json:"zone_id,omitempty"`
	EventDate    string `json:"event_date,omitempty" doc:"When it was read; by default, now"`
}

func (r Read) cells() []string {
	cells := make([]string, cellCount)
	cells[atAction] = r.Action
	cells[atEPC] = sheet.Trim(r.EPC)
	cells[atItem] = sheet.Trim(r.ItemID)
	cells[atLocation] = fmt.Sprint(r.LocationID)
	cells[atLocationType] = fmt.Sprint(cmp.Or(r.LocationType, 1))
	if r.ZoneID != 0 {
		cells[atZone] = fmt.Sprint(r.ZoneID)
	}
	cells[atDate] = cmp.Or(r.EventDate, time.Now().Format(time.RFC3339Nano))
	return cells
}

// TakeReads applies a handful of reads as a partial count does, and returns the adjustments. It makes no
// data set, but takes a number from the sets' series. If one read is wrong, none is applied.
func (l *Link) TakeReads(ctx context.Context, reads []Read) ([]Adjustment, error) {
	e := &encoder{Link: l}
	for n, read := range reads {
		if strings.ContainsFunc(read.EPC+read.ItemID, unicode.IsControl) {
			return nil, links.Refuse(links.ErrInvalid, "tag %d has a control character; no tag was applied", n+1)
		}
		e.add(int64(n), read.cells())
		if e.lastFailure != nil {
			return nil, links.Refuse(links.ErrInvalid, "tag %d: %v; no tag was applied", n+1, e.lastFailure)
		}
	}
	if err := l.BDI.Prepare(ctx, l.Module, bdi.In); err != nil {
		return nil, err
	}
	s := &bdi.Set{Type: bdi.Partial}
	err := l.withInboundLock(ctx, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, "select nextval('bdi.data_set_id_seq')").Scan(&s.ID); err != nil {
			return err
		}
		if err := s.Expose(ctx, tx); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, createSeen); err != nil {
			return err
		}
		if _, err := copyToSeen(ctx, tx, bytes.NewReader(e.lines)); err != nil {
			return err
		}
		return l.apply(ctx, tx, s, false)
	})
	if err != nil {
		return nil, err
	}
	return l.Adjustments(ctx, s.ID, 0, math.MaxInt32, 0)
}
