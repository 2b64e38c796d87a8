package dimp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheetfeed"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/price"
)

// Whoever imports a sheet expects the tills to charge what it says. The warnings here say where they do not.

func (a *attempt) warnOfSheets(dbCtx context.Context) error {
	for _, t := range a.applied {
		for i, s := range t.sources {
			var err error
			switch f := a.files[t][i]; {
			case s.sheet == nil:
			case t.typ == dto.ItemType:
				err = a.warnOfItemRows(dbCtx, f)
			case f.Status == Processed: // a rejected row's price is not charged either, and that has been said
				err = a.warnOfUnchargedPrices(dbCtx, s.sheet, f)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// itemRowFindings are conditions on a row s of store_item that a sheet has written.
var itemRowFindings = []struct{ code, condition, text string }{
	{"no_price", `opening_price is null
		and not exists (select from store.price_event_item p where p.item_id = s.item_id and p.store_id in (s.store_id, 'CORP'))
		and not exists (select from store.barcode b where b.item_id = s.item_id and price_entry_required)
		and exists (select from store.item i where i.item_id = s.item_id and authorized_for_sale)`,
		"items that are for sale with no price: %s, such as %s in store %s; a till rings them up at 0.00, so give them a price"},
	{"hidden_corp_row", `store_id = 'CORP' and exists (
		select from store.store_item own
		where own.item_id = s.item_id and own.store_id <> 'CORP' and own.opening_price is distinct from s.opening_price
			and own.source_file is distinct from s.source_file)`,
		"items that some store has a price of its own for: %s, such as %s; its tills ignore the price for %s, " +
			"so name it in the column store"},
}

func (a *attempt) warnOfItemRows(dbCtx context.Context, f *File) error {
	for _, finding := range itemRowFindings {
		var count int64
		var line int
		var item, store string
		err := a.tx.QueryRow(dbCtx, `
			with found as (select * from store.store_item s where source_file = $1 and `+finding.condition+`)
			select (select count(distinct item_id) from found), coalesce(source_line, 0), coalesce(item_id, ''), coalesce(store_id, '')
			from (select) always left join (select * from found order by source_line limit 1) first on true`, f.ID,
		).Scan(&count, &line, &item, &store)
		if err != nil {
			return err
		}
		if count > 0 {
			text := "check this: " + fmt.Sprintf(finding.text, humanize.Comma(count), item, store)
			f.Warn(Message{Code: finding.code, Line: line, Key: item, Message: text})
		}
	}
	return nil
}

// askedPrice is a price that a sheet asks for now.
type askedPrice struct {
	sheetfeed.Listing
	line  int
	price price.Cents
}

// warnOfUnchargedPrices compares each price of a sheet that is in force with what a till charges.
func (a *attempt) warnOfUnchargedPrices(dbCtx context.Context, feed *sheetfeed.Feed, f *File) error {
	const itemsAtOnce = 20_000
	now := time.Now()
	asked := map[string][]askedPrice{}
	uncharged := Message{Code: "uncharged_price"}
	compare := func() error {
		defer clear(asked)
		items := slices.Collect(maps.Keys(asked))
		return price.ReadFacts(dbCtx, a.tx, history.Work{}, "select unnest($1::text[]) as item_id", []any{items},
			func(item string, _, facts price.Facts) error {
				noteUncharged(&uncharged, asked[item], facts, now)
				return nil
			})
	}
	err := feed.EachPrice(func(line int, l sheetfeed.Listing, amount string) error {
		if l.Starts.After(now) || !l.Ends.IsZero() && l.Ends.Before(now) || l.EventCell() != "" {
			return nil
		}
		if _, known := asked[l.ItemID]; !known && len(asked) == itemsAtOnce {
			if err := compare(); err != nil {
				return err
			}
		}
		one := askedPrice{Listing: l, line: line}
		err := one.price.UnmarshalText([]byte(amount))
		asked[l.ItemID] = append(asked[l.ItemID], one)
		return err
	})
	if err == nil {
		err = compare()
	}
	if uncharged.Count > 0 {
		f.Warn(uncharged)
	}
	return err
}

// noteUncharged counts an item if a store charges none of the prices that its rows ask for.
func noteUncharged(m *Message, asked []askedPrice, facts price.Facts, now time.Time) {
	for _, one := range asked {
		charged := facts.PriceAt(one.StoreID, now.UnixMicro())
		isCharged := func(other askedPrice) bool { return other.price == charged.Price }
		if charged == nil || slices.ContainsFunc(asked, isCharged) {
			continue
		}
		m.Count++
		if m.Line == 0 || one.line < m.Line {
			m.Line, m.Key = one.line, one.ItemID
			m.Message = fmt.Sprintf("check this: the tills charge %s and not %s, by %s %d; a promotion, a clearance or "+
				"a price change with a later start comes first", charged.Price, one.price, strings.ReplaceAll(charged.Kind, "_", " "),
				charged.Event[0])
		}
		return
	}
}
