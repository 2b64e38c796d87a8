package dimp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/till"
	"github.com/dimp/dimp/manifests"
	"github.com/dimp/dimp/translators"
)

// identifySheet reads a sheet's header, which gives its type. If that fails, the sheet has a fault or is skipped.
func (b *bundle) identifySheet(ctx context.Context, s *source) {
	feed, err := sheetfeed.Open(sheetfeed.InBundle(ctx, b.Bundle, s.File), b.options.Sheets, b.options.TimeZone)
	if err == nil {
		s.sheet = feed
		s.feed = translators.ByName(string(feed.Type))
		return
	}
	name := strings.ToLower(path.Base(s.Name))
	isBesideXML := slices.ContainsFunc(b.Files, func(f manifests.File) bool { return !sheet.IsSheet(f.Name) })
	isNoFeed := errors.Is(err, sheet.ErrNoHeader) || s.Size == 0
	switch {
	case strings.HasPrefix(name, "pric"):
		s.feed = translators.ByName(string(dto.PricingType))
	case strings.HasPrefix(name, "item") || !isBesideXML || !isNoFeed:
		s.feed = translators.ByName(string(dto.ItemType))
	default: // such as a report that head office packs with the feeds
		s.feed = nil
		s.skip = fmt.Sprintf("%s was skipped: it has no header with the column item_id, so it is no item sheet or price sheet", s.Name)
		return
	}
	s.fault = sheetfeed.AsFeedError(err)
}

// sheets returns the bundle's sheets that can be read.
func (b *bundle) sheets() (sheets []*source) {
	for _, t := range b.tasks {
		for _, s := range t.sources {
			if s.sheet != nil {
				sheets = append(sheets, s)
			}
		}
	}
	return sheets
}

func (b *bundle) setSheetDefaults(defaults sheetfeed.Options) {
	if defaults.Now.IsZero() {
		defaults.Now = time.Now().Truncate(time.Second)
	}
	for _, s := range b.sheets() {
		s.sheet.SetDefaults(defaults)
	}
}

// settleSheets decides what the bundle's sheets leave unsaid: the store of a row that names none, and
// when now is. The log keeps both, and they are decided only once. earlier may be nil.
func (r *run) settleSheets(dbCtx context.Context, earlier *Result) error {
	if len(r.bundle.sheets()) == 0 {
		return nil
	}
	o := r.options.Sheets
	if earlier != nil && earlier.Waits() {
		was := sheetfeed.FromLog(earlier.Reading.Sheets)
		o.ItemStore, o.PriceStore, o.Now = was.ItemStore, was.PriceStore, was.Now
	}
	if o.Now.IsZero() {
		err := pgx.BeginFunc(dbCtx, r.db, func(tx pgx.Tx) (err error) {
			o.ItemStore, o.PriceStore, err = r.bundle.chooseSheetStores(dbCtx, tx)
			if err == nil {
				o.Now, err = chooseNow(dbCtx, tx, r.result.SHA256)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	r.bundle.setSheetDefaults(o)
	r.result.Reading.Sheets = o.Logged()
	return nil
}

// chooseSheetStores returns the store whose rows the tills read. A till prefers its store's row to CORP's, so a
// price under CORP would not reach it, and a new barcode under its store would hide CORP's price.
func (b *bundle) chooseSheetStores(dbCtx context.Context, tx pgx.Tx) (ofItems, ofPrices string, err error) {
	store := b.setting.StoreID
	if !isOneStore(store) && !b.options.Central {
		store, err = till.ChooseStore(dbCtx, tx, b.options.StoreID)
		if errors.Is(err, till.ErrWhichStore) {
			store, err = dto.AllStores, nil
		}
	}
	if err != nil || b.hasFill(dto.ItemType) { // which leaves none of the stored rows
		return b.setting.StoreID, store, err
	}
	var isUnderCORP bool
	err = tx.QueryRow(dbCtx, `
		select exists (select from store.store_item where store_id = 'CORP')
			and not exists (select from store.store_item where store_id = $1)`, store).Scan(&isUnderCORP)
	if isUnderCORP {
		return dto.AllStores, store, err
	}
	return store, store, err
}

// chooseNow returns the present second. If the last prices came from the very same sheet, it returns the
// moment that stood for now then, so that the same sheet twice changes nothing.
func chooseNow(dbCtx context.Context, tx pgx.Tx, sha256 string) (time.Time, error) {
	var logged string
	err := tx.QueryRow(dbCtx, `
		select coalesce((
			select case when i.sha256 = $1 then i.sheet_options end
			from dimp.standing_file f join dimp.import i on i.id = f.import_id
			where f.type = 'Pricing'
			order by f.commit_number desc nulls last
			limit 1), '')`, sha256).Scan(&logged)
	return cmp.Or(sheetfeed.FromLog(logged).Now, time.Now().Truncate(time.Second)), err
}
