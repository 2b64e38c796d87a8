// Package sample makes up a store's bundle, with all nine import types.
package sample

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
)

// Store is a made-up store. The same values give the same bundle.
type Store struct {
	ID    string
	Items int
	Seed  uint64
}

// emit takes one record of a file.
type emit func(dto.Record)

const imageName = "produce.jpg"

// Write writes the store's Kill And Fill bundle.
func (s Store) Write(ctx context.Context, to io.Writer) error {
	content := map[dto.Type]func(emit){
		dto.TaxType: tax, dto.CurrencyType: currencies, dto.MerchandiseType: s.merchandise,
		dto.StoreType: s.stores, dto.EmployeeType: s.employees, dto.CustomerType: s.customers,
		dto.ItemType: s.items, dto.PricingType: s.pricing, dto.ScanSheetType: s.scanSheet,
	}
	name := func(typ dto.Type) string { return fmt.Sprintf("%s_%s.xml", typ, s.ID) }
	feeds := translators.Feeds()
	files := make([]manifests.File, len(feeds))
	for i, feed := range feeds {
		files[i].Name = name(feed.Type)
		for _, before := range feed.After {
			files[i].After = append(files[i].After, name(before))
		}
	}
	bundle, err := manifests.NewWriter(to, s.ID, "1", files)
	if err != nil {
		return err
	}
	for _, feed := range feeds {
		file, err := bundle.Create(name(feed.Type))
		if err != nil {
			return err
		}
		w := feed.NewWriter(file, dto.Header{Method: dto.KillAndFill, Version: text("1.0")}, translators.Setting{TimeZone: time.UTC})
		content[feed.Type](func(r dto.Record) {
			if err == nil {
				if err = ctx.Err(); err == nil {
					err = w.Write(r)
				}
			}
		})
		if err == nil {
			err = w.Close()
		}
		if err != nil {
			return err
		}
	}
	file, err := bundle.Create(imageName)
	if err != nil {
		return err
	}
	picture := image.NewRGBA(image.Rect(0, 0, 32, 32))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(color.RGBA{R: 90, G: 160, B: 70, A: 255}), image.Point{}, draw.Src)
	if err := jpeg.Encode(file, picture, nil); err != nil {
		return err
	}
	return bundle.Close()
}

// dice gives the nth thing of a kind its own luck, whatever the count of items.
func (s Store) dice(kind, n int) *rand.Rand {
	return rand.New(rand.NewPCG(s.Seed, uint64(kind)<<40|uint64(n)))
}

func pick[T any](dice *rand.Rand, among ...T) T { return among[dice.IntN(len(among))] }

var (
	yes = dto.Of(true)
	no  = dto.Of(false)
)

func text(value string) dto.Text { return dto.Of(value) }
func whole(n int) dto.Int        { return dto.Of(int64(n)) }
func cents(n int) dto.Decimal    { return dto.Of(decimal.New(int64(n), -2)) }

func day(year int, month time.Month, d int) dto.Time {
	return dto.Of(time.Date(year, month, d, 0, 0, 0, 0, time.UTC))
}

func named(name string) []dto.Caption {
	return []dto.Caption{{Locale: text("en"), Name: text(name)}}
}
