package service

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/sheetfeed"
)

// CorrectPrice starts to import a price sheet of one row, which gives an item a price from now on.
// The item and the store are as for Item.
func (s *Service) CorrectPrice(ctx context.Context, id, store, typed string) (*Task, error) {
	item, err := s.Item(ctx, id, store, "")
	if err != nil {
		return nil, err
	}
	amount, err := s.readPrice(typed)
	if err != nil {
		return nil, err
	}
	now := s.Now().In(s.Zone).Truncate(time.Second)
	upload := Upload{ID: rand.Text(), Name: "price_correction_" + now.Format("20060102_150405") + ".csv"}
	// The time has its offset, and the column origin keeps any mapping away, so no setting can change what the row means.
	row := []string{item.ItemID, amount, now.Format(time.RFC3339), "", "Corrected in the console", item.StoreID, ""}
	columns := append(sheetfeed.MainColumns(dto.PricingType), sheetfeed.OriginColumn())
	err = s.writeUpload(upload.ID, upload.Name, func(to io.Writer) error { return sheetfeed.WriteRow(to, upload.Name, columns, row) })
	if err == nil {
		var task *Task
		task, err = s.ImportUpload(ctx, upload, Overrides{Force: true})
		if err == nil {
			return task, nil
		}
	}
	_ = os.RemoveAll(s.uploadDir(upload.ID)) // if this fails, a later upload removes it
	return nil, err
}

// readPrice refuses what an import would reject, so that a slip of the finger leaves no problem open.
func (s *Service) readPrice(typed string) (string, error) {
	numbers := sheet.NumberReader{DecimalMark: s.Options.Sheets.DecimalMark}
	amount, err := numbers.Read(sheet.Trim(typed), sheet.Unknown)
	if err != nil || !plainPrice.MatchString(amount) {
		return "", fail(ErrInvalid, "the price is %.40q; it must be an amount such as 12.50, with at most two decimals", typed)
	}
	return amount, nil
}

var plainPrice = regexp.MustCompile(`^\d{1,11}(\.\d\d?)?$`)
