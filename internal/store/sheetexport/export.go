// Package sheetexport writes the store's items or prices as a sheet that imports as no change.
package sheetexport

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/sheetfeed"
)

// Request says what to write.
type Request struct {
	// Name is the file's, which makes it a CSV file or a workbook.
	Name string
	// Type is Item or Pricing.
	Type dto.Type
	// Locale is that of the names. Zone is that of the times.
	Locale string
	Zone   *time.Location
}

// Database is a connection or a pool.
type Database interface {
	BeginTx(context.Context, pgx.TxOptions) (pgx.Tx, error)
}

// Template writes a sheet that has only its header.
func Template(to io.Writer, r Request) error {
	w, err := sheetfeed.NewWriter(to, r.Name, sheetfeed.MainColumns(r.Type))
	if err != nil {
		return err
	}
	defer w.Close()
	return w.Finish()
}

// Write writes the data of one moment. It returns a warning for each kind of thing that a sheet cannot hold.
func Write(ctx context.Context, db Database, to io.Writer, r Request) (warnings []string, err error) {
	e := &export{Request: r, to: to}
	oneMoment := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, db, oneMoment, func(tx pgx.Tx) error {
		if r.Type == dto.PricingType {
			return e.writePrices(ctx, tx)
		}
		return e.writeItems(ctx, tx)
	})
	warn := func(count int64, text string) {
		if count > 0 {
			warnings = append(warnings, fmt.Sprintf(text, humanize.Comma(count)))
		}
	}
	warn(e.emptiedCells, "cells left empty, since a sheet would change their values, as by taking off a space at the end: %s")
	warn(e.omittedRows, "rows left out, since a sheet would change their item ID, store or barcode: %s")
	warn(e.omittedPrices, "prices left out, since they are in a clearance, or in a promotion that is cancelled, "+
		"is for a pricing group or lists the item twice: %s")
	return warnings, err
}

type export struct {
	Request
	to      io.Writer
	columns []*sheetfeed.Column
	sheet   sheet.Writer

	emptiedCells, omittedRows, omittedPrices int64
}

// writeSheet writes the header, and then has addRows call add.
func (e *export) writeSheet(columns []*sheetfeed.Column, addRows func() error) (err error) {
	e.columns = columns
	e.sheet, err = sheetfeed.NewWriter(e.to, e.Name, columns)
	if err != nil {
		return err
	}
	defer e.sheet.Close()
	if err := addRows(); err != nil {
		return err
	}
	return e.sheet.Finish()
}

// add writes a row. A value that would come back changed is left out, since an empty cell changes nothing.
func (e *export) add(values []string) error {
	cells := make([]sheet.Cell, len(values))
	for i, c := range e.columns {
		switch {
		case c.CanHold(values[i]):
			cells[i] = c.Cell(values[i])
		case c.IsKey():
			e.omittedRows++
			return nil
		default:
			e.emptiedCells++
		}
	}
	return e.sheet.Write(cells)
}
