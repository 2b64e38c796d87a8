package rtlog

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"
)

// What the RFID link needs to know of the sales.

// TagSale is a line's sale or return of something that may be an RFID tag.
type TagSale struct {
	TransactionID int64
	Tag           string // as the till spells it
	At            time.Time
	Returned      bool
}

// TagNews is what some stored or changed transactions mean for tags.
type TagNews struct {
	// Sales are all that the transactions in Read name. One that is read again may name other tags than it did, or none.
	Read  []int64
	Sales []TagSale
	// Relinked are the transactions that a post-void may now take back, or may no longer. The table rtlog.void says which.
	Relinked []int64
}

// TagListener is told the news within the database transaction that brings it.
type TagListener func(ctx context.Context, tx pgx.Tx, news TagNews) error

func (l *Link) tellOfTags(ctx context.Context, tx pgx.Tx, stored []incoming, relinked []int64) error {
	if l.OnTags == nil {
		return nil
	}
	news := TagNews{Relinked: relinked}
	for _, t := range stored {
		hasTags := slices.ContainsFunc(t.Items, func(it item) bool { return it.Tags != nil })
		if !hasTags && t.id == 0 {
			continue
		}
		id, err := t.storedID(ctx, tx)
		if err != nil {
			return err
		}
		news.Read = append(news.Read, id)
		for _, line := range t.goods() {
			for _, tag := range line.Tags {
				news.Sales = append(news.Sales, TagSale{TransactionID: id, Tag: tag, At: t.moment(l.Zone), Returned: line.negative})
			}
		}
	}
	if news.Read == nil && news.Relinked == nil {
		return nil
	}
	return l.OnTags(ctx, tx, news)
}

// storedID returns the ID of a transaction that has been stored. Only a new one's must be looked up.
func (t incoming) storedID(ctx context.Context, tx pgx.Tx) (id int64, err error) {
	if t.id != 0 {
		return t.id, nil
	}
	err = tx.QueryRow(ctx, "select id from rtlog.transaction where (store_id, business_date, register, number) = ($1, $2, $3, $4)",
		t.Store, t.day(), t.Register, t.Number).Scan(&id)
	return id, err
}

// goods returns the lines whose goods have changed hands, whether or not the transaction balances.
func (t *transaction) goods() []saleLine {
	var lines []saleLine
	if settled, err := t.settle(); err == nil {
		lines = settled.lines
	} else {
		lines = t.saleLines(reading{})
	}
	return slices.DeleteFunc(lines, func(l saleLine) bool { return !l.counts() || l.Voucher })
}

// UnitsSold returns, by item, how many units a store sold after one moment and up to another, less those that came back.
// It leaves out the lines that name a tag.
func (l *Link) UnitsSold(
	ctx context.Context, store string, after, until time.Time, isTag func(string) bool,
) (map[string]decimal.Decimal, error) {
	// A business day may run past midnight, or start before it.
	days, err := l.queryDays(ctx, `
		select store_id, business_date from rtlog.day
		where store_id = $1 and business_date between $2::timestamptz::date - 2 and $3::timestamptz::date + 2`, store, after, until)
	if err != nil {
		return nil, err
	}
	sold := map[string]decimal.Decimal{}
	for _, day := range days {
		for stored, err := range l.transactionsOf(ctx, day, standing(time.Time{}), 0) {
			if err != nil {
				return nil, err
			}
			if at := stored.Content.moment(l.Zone); !at.After(after) || at.After(until) {
				continue
			}
			for _, line := range stored.Content.goods() {
				if !slices.ContainsFunc(line.Tags, isTag) {
					sold[line.ID] = sold[line.ID].Add(line.withSign(line.Quantity.Abs()))
				}
			}
		}
	}
	return sold, nil
}
