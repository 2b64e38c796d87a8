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

// emit writes one record of a file.
type emit func(dto.Record)

const imageName = "produce.jpg"

// Write writes the store's Kill And Fill bundle.
func (s Store) Write(ctx context.Context, to io.Writer) error {
	bundle, err := manifests.NewWriter(to, s.ID, "1", s.manifest())
	if err != nil {
		return err
	}
	for _, feed := range translators.Feeds() {
		if err := s.writeFeed(ctx, bundle, feed); err != nil {
			return err
		}
	}
	if err := writePicture(bundle); err != nil {
		return err
	}
	return bundle.Close()
}

func (s Store) fileName(typ dto.Type) string { return fmt.Sprintf("%s_%s.xml", typ, s.ID) }

// manifest lists a file for each type, after those that it depends on.
func (s Store) manifest() []manifests.File {
	var files []manifests.File
	for _, feed := range translators.Feeds() {
		file := manifests.File{Name: s.fileName(feed.Type)}
		for _, before := range feed.After {
			file.After = append(file.After, s.fileName(before))
		}
		files = append(files, file)
	}
	return files
}

func (s Store) writeFeed(ctx context.Context, bundle *manifests.Writer, feed *translators.Feed) error {
	generators := map[dto.Type]func(emit){
		dto.TaxType:         tax,
		dto.CurrencyType:    currencies,
		dto.MerchandiseType: s.merchandise,
		dto.StoreType:       s.stores,
		dto.EmployeeType:    s.employees,
		dto.CustomerType:    s.customers,
		dto.ItemType:        s.items,
		dto.PricingType:     s.pricing,
		dto.ScanSheetType:   s.scanSheet,
	}
	file, err := bundle.Create(s.fileName(feed.Type))
	if err != nil {
		return err
	}
	header := dto.Header{Method: dto.KillAndFill, Version: text("1.0")}
	w := feed.NewWriter(file, header, translators.Setting{TimeZone: time.UTC})

	// A generator cannot be stopped, so the records after a failure are dropped.
	var failure error
	generators[feed.Type](func(r dto.Record) {
		switch {
		case failure != nil:
		case ctx.Err() != nil:
			failure = ctx.Err()
		default:
			failure = w.Write(r)
		}
	})
	if failure != nil {
		return failure
	}
	return w.Close()
}

// writePicture adds the green square that the scan sheet shows.
func writePicture(bundle *manifests.Writer) error {
	file, err := bundle.Create(imageName)
	if err != nil {
		return err
	}
	green := image.NewUniform(color.RGBA{R: 90, G: 160, B: 70, A: 255})
	picture := image.NewRGBA(image.Rect(0, 0, 32, 32))
	draw.Draw(picture, picture.Bounds(), green, image.Point{}, draw.Src)
	return jpeg.Encode(file, picture, nil)
}

// The kinds of thing that are made at random.
const (
	productKind  = 1
	customerKind = 2
)

// dice returns the random numbers for the nth thing of a kind. Each thing has its own, so it comes out
// the same however many others there are.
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
