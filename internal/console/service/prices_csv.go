package service

import (
	"context"
	"encoding/csv"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
)

// priceRow is a row of the CSV before its item's name and barcode are known.
type priceRow struct{ ItemID, StoreID, Old, New, From string }

// WritePriceChanges writes all of an import's price changes as CSV. Unless plain
// is set, a cell that a spreadsheet would compute or round is marked as text.
//
// Names cannot be looked up while eachMove runs, and there may be millions of changes.
// So they go to a temporary file first. That way a slow download holds no connection either.
func (s *Service) WritePriceChanges(ctx context.Context, to io.Writer, i *dimp.Result, plain bool) error {
	spool, err := os.CreateTemp("", "dimp-")
	if err != nil {
		return err
	}
	defer spool.Close()
	// With no name, it is gone once it is closed, even by a crash.
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}

	header := "item,barcode,name,store,old_price,new_price,from\r\n"
	if !plain {
		header = "\ufeff" + header // by this mark a spreadsheet knows UTF-8
	}
	if _, err := io.WriteString(to, header); err != nil {
		return err
	}
	if err := s.spoolPriceRows(ctx, spool, i); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	batches := gob.NewDecoder(spool)
	for {
		var batch []priceRow
		err := batches.Decode(&batch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read the price changes back: %w", err)
		}
		if err := s.writePriceRows(ctx, to, batch, plain); err != nil {
			return err
		}
	}
}

// spoolPriceRows writes an import's price changes as a series of gob-encoded batches.
func (s *Service) spoolPriceRows(ctx context.Context, spool io.Writer, i *dimp.Result) error {
	const batchSize = 1000
	batches := gob.NewEncoder(spool)
	var batch []priceRow
	err := s.eachMove(ctx, i, func(moves []price.Move) error {
		for _, move := range moves {
			batch = append(batch, priceRow{
				ItemID:  move.ItemID,
				StoreID: move.StoreID,
				Old:     amountCell(move.Old),
				New:     amountCell(move.New),
				From:    move.From.In(s.Zone).Format(time.DateTime),
			})
		}
		if len(batch) < batchSize {
			return nil
		}
		err := batches.Encode(batch)
		batch = batch[:0]
		return err
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return batches.Encode(batch)
}

func amountCell(amount *price.Cents) string {
	if amount == nil {
		return ""
	}
	return amount.String()
}

// writePriceRows writes rows as CSV, with their items' barcodes and names.
func (s *Service) writePriceRows(ctx context.Context, to io.Writer, rows []priceRow, plain bool) error {
	ids := make([]string, len(rows))
	for n, row := range rows {
		ids[n] = row.ItemID
	}
	labels, err := search.Labels(ctx, s.Pool, ids)
	if err != nil {
		return err
	}
	text := sheet.AsText
	if plain {
		text = func(cell string) string { return cell }
	}
	records := make([][]string, len(rows))
	for n, row := range rows {
		label := labels[n]
		records[n] = []string{text(row.ItemID), text(label.Barcode), text(label.Name), text(row.StoreID), row.Old, row.New, row.From}
	}
	writer := csv.NewWriter(to)
	writer.UseCRLF = true
	return writer.WriteAll(records)
}
