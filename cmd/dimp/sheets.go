package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/sheetexport"
	"github.com/dimp/dimp/manifests"
)

// sheetFlags declares the flags that are about one sheet, and so are no settings.
func (a *app) sheetFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.Import.Sheets.Fill, "fill", "", "a sheet's feed `method`: delta (the default), full or kill-and-fill")
	command.Flags().StringVar(&a.Import.Sheets.Worksheet, "worksheet", "", "the `name` of the worksheet, if a workbook has several")
	completeFlag(command, "fill", sheetfeed.Fills...)
}

// exportSheet writes the items, or the prices, as a CSV file or a workbook.
func (a *app) exportSheet(ctx context.Context, path string, types []string) error {
	request := sheetexport.Request{Name: path, Type: dto.ItemType, Locale: a.Import.Locale, Zone: a.zone()}
	switch strings.ToLower(strings.Join(types, ",")) {
	case "", "item":
	case "pricing":
		request.Type = dto.PricingType
	default:
		return cli.UsageError{Err: errors.New("a sheet has one type: --type item or --type pricing")}
	}
	return a.withConnection(ctx, func(conn *pgx.Conn) error {
		return a.writeBundle(path, func(to io.Writer) error {
			warnings, err := sheetexport.Write(ctx, conn, to, request)
			for _, warning := range warnings {
				a.warn(warning)
			}
			return err
		})
	})
}

// packSheet makes a bundle of a sheet, in a folder. The sheet in it is written anew with
// dimp's own headings, dates and numbers, so a store needs none of head office's settings.
func (a *app) packSheet(path, folder string) (bundle string, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	name := manifests.Name(path)
	file := sheetfeed.File{Name: name, Size: info.Size(), Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	options := a.Import.Sheets
	options.Now = time.Now().Truncate(time.Second)
	feed, err := sheetfeed.Open(file, options, a.zone())
	if err != nil {
		return "", err
	}
	// The name has no hyphen, by which a part of it could be taken for a store.
	stem := strings.ReplaceAll(strings.TrimSuffix(name, filepath.Ext(name)), "-", "_")
	packed := manifests.Listable(stem + ".csv")
	bundle = filepath.Join(folder, stem+".zip")
	return bundle, files.Write(bundle, func(to io.Writer) error {
		archive, err := manifests.NewWriter(to, "", "", []manifests.File{{Name: packed}})
		if err != nil {
			return err
		}
		entry, err := archive.Create(packed)
		if err != nil {
			return err
		}
		everyRow := func(int, int) (*sheetfeed.Copied, error) { return &sheetfeed.Copied{}, nil }
		if err := feed.Copy(entry, packed, everyRow); err != nil {
			return err
		}
		return archive.Close()
	})
}
