package dao

import (
	"context"
	"fmt"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/overlay"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/store/search"
	"github.com/dimp/dimp/internal/store/snapshot"
	"github.com/dimp/dimp/internal/store/table"

	"github.com/jackc/pgx/v5"
)

// These names were released before their code moved to internal/store. They stay
// so that programs which use them keep working. dimp itself uses none of them.
// A released type stays defined here, so the functions convert to and from it.

// ItemRule is table.ItemRule.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
const ItemRule = table.ItemRule

// MerchandiseGroupRule is table.MerchandiseGroupRule.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
const MerchandiseGroupRule = table.MerchandiseGroupRule

// StoreRule is table.StoreRule.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
const StoreRule = table.StoreRule

// PostalCodeRule is table.PostalCodeRule.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
const PostalCodeRule = table.PostalCodeRule

// MaxRecordRows is table.MaxRecordRows.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
const MaxRecordRows = table.MaxRecordRows

// ErrNoItem is price.ErrNoItem.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
var ErrNoItem = price.ErrNoItem

// CompressLog is pgtx.CompressLog.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func CompressLog(ctx context.Context, conn *pgx.Conn) error {
	return pgtx.CompressLog(ctx, conn)
}

// HasCode is pgtx.HasCode.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func HasCode(err error, code string) bool {
	return pgtx.HasCode(err, code)
}

// Prune is history.Prune.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Prune(ctx context.Context, db Beginner, before time.Time) error {
	return history.Prune(ctx, db, before)
}

// ItemsCalled is price.ItemsCalled.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ItemsCalled(ctx context.Context, db Beginner, name string) ([]string, error) {
	return price.ItemsCalled(ctx, db, "", name)
}

// StoresOf is price.StoresOf.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func StoresOf(ctx context.Context, db Beginner, item string) ([]string, error) {
	return price.StoresOf(ctx, db, item)
}

// FindItems is search.FindItems.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func FindItems(ctx context.Context, db Beginner, text string, most int) ([]string, error) {
	return search.FindItems(ctx, db, text, most)
}

// IndexNames is search.IndexNames.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func IndexNames(ctx context.Context, conn *pgx.Conn) (bool, error) {
	return search.IndexNames(ctx, conn)
}

// HasOverlay is overlay.HasRules.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func HasOverlay(ctx context.Context, db Beginner) (bool, error) {
	return overlay.HasRules(ctx, db)
}

// convertAll converts each element of a list. A nil list stays nil.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

// Price is what a till charges for an item.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Price struct {
	Name   string
	Amount Cents
	// Basis is promotion, clearance, price_change, clearance_reset,
	// opening_price or, where Amount is 0 for want of a price, none.
	Basis    string
	EventID  *int64
	StartsAt *time.Time
	Source   *Source // nil unless an import gave the price
}

// PriceOf returns an item's price at a moment. pricingGroup may be nil.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PriceOf(ctx context.Context, db Beginner, store, item string, at time.Time, pricingGroup *int64) (Price, error) {
	p, err := price.Of(ctx, db, store, item, at, pricingGroup)
	converted := Price{Name: p.Name, Amount: Cents(p.Amount), Basis: p.Basis, EventID: p.EventID, StartsAt: p.StartsAt}
	if p.Source != nil {
		source := convertSource(*p.Source)
		converted.Source = &source
	}
	return converted, err
}

// Source is the record of a bundle that did something.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Source struct {
	ImportID int32     `json:"import_id"`
	Bundle   string    `json:"bundle"`
	File     string    `json:"file"`
	Line     int       `json:"line,omitempty"`
	At       time.Time `json:"at,omitzero"`
}

func convertSource(s price.Source) Source {
	return Source{ImportID: s.ImportID, Bundle: s.Bundle, File: s.File, Line: s.Line, At: s.At}
}

// Event is one change to one of an item's rows.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Event struct {
	Source
	// What names the row, such as "barcode 2000000031019 in store 04241".
	What   string  `json:"what"`
	Action string  `json:"action"` // added, changed or removed
	Values []Value `json:"values"`
}

// Value is a column before and after an Event. Null is nil.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Value struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// History returns the changes to an item and its prices that the journal still has, the newest first.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func History(ctx context.Context, db Beginner, item string, zone *time.Location) ([]Event, error) {
	events, err := price.History(ctx, db, item, zone)
	return convertAll(events, func(e price.Event) Event {
		values := convertAll(e.Values, func(v price.Value) Value { return Value(v) })
		return Event{Source: convertSource(e.Source), What: e.What, Action: e.Action, Values: values}
	}), err
}

// Period is a price from a moment until the next period. The first has no From.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Period struct {
	From    time.Time `json:"from,omitzero"`
	Price   *Cents    `json:"price"`
	Basis   string    `json:"basis"`
	EventID int64     `json:"event_id,omitempty"`
}

// Timeline returns an item's prices in a store, past and future.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Timeline(ctx context.Context, db Beginner, store, item string) ([]Period, error) {
	periods, err := price.Timeline(ctx, db, store, item)
	return convertAll(periods, func(p price.Period) Period {
		return Period{From: p.From, Price: (*Cents)(p.Price), Basis: p.Basis, EventID: p.EventID}
	}), err
}

// IsSteep reports whether a price moves by a factor or more, to zero or across it.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func IsSteep(old, now Cents, factor float64) bool {
	return price.IsSteep(price.Cents(old), price.Cents(now), factor)
}

// Check returns all that is wrong across the master data, each with some examples.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Check(ctx context.Context, db Beginner, pricesIncludeTax bool, examples int) ([]Finding, error) {
	findings, err := check.All(ctx, db, pricesIncludeTax, examples)
	return convertAll(findings, convertFinding), err
}

func convertFinding(f check.Finding) Finding {
	examples := convertAll(f.Examples, func(e check.Example) Example { return Example(e) })
	return Finding{Kind: f.Kind, What: f.What, Count: f.Count, Examples: examples}
}

// Label is what a list shows of an item.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Label struct {
	ItemID  string `json:"item_id"`
	Name    string `json:"name"`
	Barcode string `json:"barcode"`
	StoreID string `json:"store_id"`
	Price   *Cents `json:"price"`
}

func convertLabel(l search.Label) Label {
	return Label{ItemID: l.ItemID, Name: l.Name, Barcode: l.Barcode, StoreID: l.StoreID, Price: (*Cents)(l.Price)}
}

// Labels returns a Label, with no store or price, for each ID.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Labels(ctx context.Context, db Beginner, ids []string) ([]Label, error) {
	labels, err := search.Labels(ctx, db, ids)
	return convertAll(labels, convertLabel), err
}

// PricedLabels is Labels with today's price in a store or, if that is "", in the first that has the item.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PricedLabels(ctx context.Context, db Beginner, ids []string, store string) ([]Label, error) {
	labels, err := search.PricedLabels(ctx, db, ids, store)
	return convertAll(labels, convertLabel), err
}

// OverlayRule gives an item a tax group, or a store a geocode, if its feed does not.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type OverlayRule struct {
	Subject string `json:"subject"`
	Key     string `json:"key"`
	Value   string `json:"value"`
}

// Stray is a rule that matches no row. Like is the key of a row that it would
// match but for leading zeros, if there is one.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Stray struct {
	OverlayRule
	Like string
}

func convertStray(s overlay.Stray) Stray {
	return Stray{OverlayRule: OverlayRule(s.OverlayRule), Like: s.Like}
}

// OverlayRules returns the rules in force.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func OverlayRules(ctx context.Context, db Beginner) ([]OverlayRule, error) {
	rules, err := overlay.Rules(ctx, db)
	return convertAll(rules, func(r overlay.OverlayRule) OverlayRule { return OverlayRule(r) }), err
}

// ReplaceOverlay stores rules in place of all others, and counts the rows that change.
// It does nothing if judge, shown each rule that matches no row, returns an error.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReplaceOverlay(ctx context.Context, db Beginner, rules []OverlayRule, judge func(Stray) error) (int, error) {
	converted := convertAll(rules, func(r OverlayRule) overlay.OverlayRule { return overlay.OverlayRule(r) })
	return overlay.Replace(ctx, db, converted, func(s overlay.Stray) error { return judge(convertStray(s)) })
}

// UnknownOverlayValues returns the rules whose value is no stored tax group or geocode.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func UnknownOverlayValues(ctx context.Context, db Beginner) ([]Stray, error) {
	unknown, err := overlay.UnknownValues(ctx, db)
	return convertAll(unknown, convertStray), err
}

// Export reads the master data as records that would fill it again.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Export struct{ export *snapshot.Export }

// ExportFile is one file of an Export.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type ExportFile struct {
	Header dto.Header
	file   snapshot.ExportFile
}

// ReadSnapshot gives work an Export that sees the database at one moment.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReadSnapshot(ctx context.Context, conn *pgx.Conn, recordSize int, work func(*Export) error) error {
	return snapshot.Read(ctx, conn, recordSize, func(e *snapshot.Export) error { return work(&Export{e}) })
}

// Files returns the files of an import type, in the order to import them.
func (e *Export) Files(ctx context.Context, typ dto.Type) ([]ExportFile, error) {
	files, err := e.export.Files(ctx, typ)
	return convertAll(files, func(f snapshot.ExportFile) ExportFile { return ExportFile{Header: f.Header, file: f} }), err
}

// Images emits the pictures that the records of an import type name.
func (e *Export) Images(ctx context.Context, typ dto.Type, emit func(dto.Image, []byte) error) error {
	return e.export.Images(ctx, typ, emit)
}

// Records emits the file's records, in the published order.
func (f ExportFile) Records(ctx context.Context, emit func(dto.Record) error) error {
	return f.file.Records(ctx, emit)
}

// Work is what some files did to the tables.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Work struct{ work history.Work }

// WorkOf returns the work of the latest files.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func WorkOf(files ...*File) Work { return Work{history.WorkOf(convertAll(files, historyFile)...)} }

func historyFile(f *File) history.File { return history.File{ID: f.ID, Type: dto.Type(f.Type)} }

// PastWorkOf is WorkOf for files that others may have followed.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PastWorkOf(ctx context.Context, tx pgx.Tx, files ...*File) (Work, error) {
	work, err := history.PastWorkOf(ctx, tx, convertAll(files, historyFile)...)
	return Work{work}, err
}

// Changes compares the live tables with those before the work.
//
// Deprecated: use dimp.Plan.
func (w Work) Changes(ctx context.Context, db Beginner, countChanged bool) ([]Changes, error) {
	changes, err := w.work.Changes(ctx, db, countChanged)
	return convertAll(changes, func(c history.Changes) Changes { return Changes(c) }), err
}

// Undo puts the tables back as they were before the work.
//
// Deprecated: use dimp.Undo.
func (w Work) Undo(ctx context.Context, tx pgx.Tx, by int32) error { return w.work.Undo(ctx, tx, by) }

// Moves calls visit with the moves that the work made in each item's prices.
//
// Deprecated: use dimp.Plan.
func (w Work) Moves(ctx context.Context, db Beginner, from time.Time, visit func([]Move) error) error {
	return price.Moves(ctx, db, w.work, from, func(moves []price.Move) error { return visit(convertAll(moves, convertMove)) })
}

func convertMove(m price.Move) Move {
	return Move{
		ItemID: m.ItemID, StoreID: m.StoreID, From: m.From,
		Old: (*Cents)(m.Old), New: (*Cents)(m.New), Added: m.Added, ForSale: m.ForSale,
	}
}

// NewOrphans returns the orphans that were none before the work. by may be nil.
//
// Deprecated: use dimp.Plan.
func (w Work) NewOrphans(ctx context.Context, db Beginner, by *Loader, examples int) ([]Finding, error) {
	orphans, err := check.NewOrphans(ctx, db, w.work, by.Notes(), examples)
	return convertAll(orphans, convertFinding), err
}

// PricedItems counts the items that had a regular price before the work.
//
// Deprecated: the guards now count them for each store.
func (w Work) PricedItems(ctx context.Context, db Beginner) (int, error) {
	before := func(name, columns string) string { return w.work.Files.Without(table.Named(name), columns) }
	query := fmt.Sprintf(`
		select count(*) from %s i where item_id in (
			select item_id from %s s where opening_price <> 0
				and not exists (select from %s w where (w.item_id, w.store_id) = (s.item_id, s.store_id))
			union all select item_id from %s p where price <> 0 and kind <> 'promotion')`,
		before("item", "item_id"), before("store_item", "item_id, store_id, opening_price"),
		before("withdrawn_opening_price", "item_id, store_id"), before("price_event_item", "item_id, kind, price"))
	var count int
	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error { return tx.QueryRow(ctx, query, pgtx.Once).Scan(&count) })
	return count, err
}
