package dao

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/dimp/dimp/internal/store/check"
	"github.com/dimp/dimp/internal/store/history"
	"github.com/dimp/dimp/internal/store/importlog"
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

// Beginner is pgtx.Beginner.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Beginner = pgtx.Beginner

// Checkpoint is importlog.Checkpoint.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Checkpoint = importlog.Checkpoint

// File is importlog.File.
//
// Deprecated: use dimp.File.
type File = importlog.File

// Import is importlog.Import.
//
// Deprecated: use dimp.Result.
type Import = importlog.Import

// Message is importlog.Message.
//
// Deprecated: use dimp.Message.
type Message = importlog.Message

// Messages is importlog.Messages.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Messages = importlog.Messages

// Night is importlog.Night.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Night = importlog.Night

// Reading is importlog.Reading.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Reading = importlog.Reading

// Reject is importlog.Reject.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Reject = importlog.Reject

// Status is importlog.Status.
//
// Deprecated: use dimp.Status.
type Status = importlog.Status

// Changes is history.Changes.
//
// Deprecated: use dimp.Changes.
type Changes = history.Changes

// Cents is price.Cents.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Cents = price.Cents

// Event is price.Event.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Event = price.Event

// Move is price.Move.
//
// Deprecated: use dimp.Move.
type Move = price.Move

// Period is price.Period.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Period = price.Period

// Price is price.Price.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Price = price.Price

// Source is price.Source.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Source = price.Source

// Value is price.Value.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Value = price.Value

// Example is check.Example.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Example = check.Example

// Finding is check.Finding.
//
// Deprecated: use dimp.Finding.
type Finding = check.Finding

// Label is search.Label.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Label = search.Label

// OverlayRule is overlay.OverlayRule.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type OverlayRule = overlay.OverlayRule

// Stray is overlay.Stray.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Stray = overlay.Stray

// Export is snapshot.Export.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Export = snapshot.Export

// ExportFile is snapshot.ExportFile.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type ExportFile = snapshot.ExportFile

// Running is importlog.Running.
//
// Deprecated: use dimp.Running.
const Running = importlog.Running

// Processed is importlog.Processed.
//
// Deprecated: use dimp.Processed.
const Processed = importlog.Processed

// Partial is importlog.Partial.
//
// Deprecated: use dimp.Partial.
const Partial = importlog.Partial

// Failed is importlog.Failed.
//
// Deprecated: use dimp.Failed.
const Failed = importlog.Failed

// Held is importlog.Held.
//
// Deprecated: use dimp.Held.
const Held = importlog.Held

// Blocked is importlog.Blocked.
//
// Deprecated: use dimp.Blocked.
const Blocked = importlog.Blocked

// Skipped is importlog.Skipped.
//
// Deprecated: use dimp.Skipped.
const Skipped = importlog.Skipped

// Undone is importlog.Undone.
//
// Deprecated: use dimp.Undone.
const Undone = importlog.Undone

// Discarded is importlog.Discarded.
//
// Deprecated: use dimp.Discarded.
const Discarded = importlog.Discarded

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

// ErrNoImport is importlog.ErrNoImport.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
var ErrNoImport = importlog.ErrNoImport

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

// CreatedLater is importlog.CreatedLater.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func CreatedLater(ctx context.Context, db Beginner, id int32, typ string, than time.Time) (*Import, error) {
	return importlog.CreatedLater(ctx, db, id, typ, than)
}

// FindImports is importlog.FindImports.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func FindImports(ctx context.Context, db Beginner, name string, limit, offset int) ([]*Import, error) {
	return importlog.FindImports(ctx, db, name, limit, offset)
}

// ImportByID is importlog.ImportByID.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ImportByID(ctx context.Context, db Beginner, id int32) (*Import, error) {
	return importlog.ImportByID(ctx, db, id)
}

// LastBatch is importlog.LastBatch.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastBatch(ctx context.Context, db Beginner, i *Import) (string, error) {
	return importlog.LastBatch(ctx, db, i)
}

// LastImportOf is importlog.LastImportOf.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastImportOf(ctx context.Context, db Beginner, bundle, sha256 string) (*Import, error) {
	return importlog.LastImportOf(ctx, db, bundle, sha256)
}

// LastNight is importlog.LastNight.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastNight(ctx context.Context, db Beginner, since time.Time) ([]*Import, error) {
	return importlog.LastNight(ctx, db, since)
}

// LastRefusalOf is importlog.LastRefusalOf.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func LastRefusalOf(ctx context.Context, db Beginner, bundle string, since time.Time) (*Import, error) {
	return importlog.LastRefusalOf(ctx, db, bundle, since)
}

// Lock is importlog.Lock.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Lock(ctx context.Context, conn *pgx.Conn, waiting func()) error {
	return importlog.Lock(ctx, conn, waiting)
}

// MarkDead is importlog.MarkDead.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func MarkDead(ctx context.Context, db Beginner) error {
	return importlog.MarkDead(ctx, db)
}

// Nights is importlog.Nights.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Nights(ctx context.Context, db Beginner, last time.Time, count int) ([]Night, error) {
	return importlog.Nights(ctx, db, last, count)
}

// NoMessages is importlog.NoMessages.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func NoMessages() Messages {
	return importlog.NoMessages()
}

// Rejects is importlog.Rejects.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Rejects(ctx context.Context, tx pgx.Tx, file int32) iter.Seq2[Reject, error] {
	return importlog.Rejects(ctx, tx, file)
}

// SaveArchive is importlog.SaveArchive.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveArchive(ctx context.Context, db Beginner, id int32, path string) error {
	return importlog.SaveArchive(ctx, db, id, path)
}

// SaveFile is importlog.SaveFile.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveFile(ctx context.Context, tx pgx.Tx, importID int32, f, saved *File) error {
	return importlog.SaveFile(ctx, tx, importID, f, saved)
}

// SaveImport is importlog.SaveImport.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveImport(ctx context.Context, db Beginner, i *Import) error {
	return importlog.SaveImport(ctx, db, i)
}

// SaveRejects is importlog.SaveRejects.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func SaveRejects(ctx context.Context, tx pgx.Tx, file int32, rejects []Reject) error {
	return importlog.SaveRejects(ctx, tx, file, rejects)
}

// Stuck is importlog.Stuck.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Stuck(ctx context.Context, db Beginner) ([]int32, error) {
	return importlog.Stuck(ctx, db)
}

// Superseded is importlog.Superseded.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Superseded(ctx context.Context, db Beginner, id int32, fill *File) ([]*Import, error) {
	return importlog.Superseded(ctx, db, id, fill)
}

// Troubled is importlog.Troubled.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Troubled(ctx context.Context, db Beginner, since time.Time) ([]*Import, error) {
	return importlog.Troubled(ctx, db, since)
}

// Prune is history.Prune.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Prune(ctx context.Context, db Beginner, before time.Time) error {
	return history.Prune(ctx, db, before)
}

// History is price.History.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func History(ctx context.Context, db Beginner, item string, zone *time.Location) ([]Event, error) {
	return price.History(ctx, db, item, zone)
}

// IsSteep is price.IsSteep.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func IsSteep(old, now Cents, factor float64) bool {
	return price.IsSteep(old, now, factor)
}

// ItemsCalled is price.ItemsCalled.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ItemsCalled(ctx context.Context, db Beginner, name string) ([]string, error) {
	return price.ItemsCalled(ctx, db, name)
}

// PriceOf is price.Of.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PriceOf(ctx context.Context, db Beginner, store, item string, at time.Time, pricingGroup *int64) (Price, error) {
	return price.Of(ctx, db, store, item, at, pricingGroup)
}

// StoresOf is price.StoresOf.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func StoresOf(ctx context.Context, db Beginner, item string) ([]string, error) {
	return price.StoresOf(ctx, db, item)
}

// Timeline is price.Timeline.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Timeline(ctx context.Context, db Beginner, store, item string) ([]Period, error) {
	return price.Timeline(ctx, db, store, item)
}

// Check is check.All.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Check(ctx context.Context, db Beginner, pricesIncludeTax bool, examples int) ([]Finding, error) {
	return check.All(ctx, db, pricesIncludeTax, examples)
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

// Labels is search.Labels.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func Labels(ctx context.Context, db Beginner, ids []string) ([]Label, error) {
	return search.Labels(ctx, db, ids)
}

// PricedLabels is search.PricedLabels.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PricedLabels(ctx context.Context, db Beginner, ids []string, store string) ([]Label, error) {
	return search.PricedLabels(ctx, db, ids, store)
}

// HasOverlay is overlay.HasRules.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func HasOverlay(ctx context.Context, db Beginner) (bool, error) {
	return overlay.HasRules(ctx, db)
}

// OverlayRules is overlay.Rules.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func OverlayRules(ctx context.Context, db Beginner) ([]OverlayRule, error) {
	return overlay.Rules(ctx, db)
}

// ReplaceOverlay is overlay.Replace.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReplaceOverlay(ctx context.Context, db Beginner, rules []OverlayRule, judge func(Stray) error) (int, error) {
	return overlay.Replace(ctx, db, rules, judge)
}

// UnknownOverlayValues is overlay.UnknownValues.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func UnknownOverlayValues(ctx context.Context, db Beginner) ([]Stray, error) {
	return overlay.UnknownValues(ctx, db)
}

// ReadSnapshot is snapshot.Read.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReadSnapshot(ctx context.Context, conn *pgx.Conn, recordSize int, work func(*Export) error) error {
	return snapshot.Read(ctx, conn, recordSize, work)
}

// Work is what some files did to the tables.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
type Work struct{ work history.Work }

// WorkOf returns the work of the latest files.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func WorkOf(files ...*File) Work { return Work{history.WorkOf(files...)} }

// PastWorkOf is WorkOf for files that others may have followed.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func PastWorkOf(ctx context.Context, tx pgx.Tx, files ...*File) (Work, error) {
	work, err := history.PastWorkOf(ctx, tx, files...)
	return Work{work}, err
}

// Changes compares the live tables with those before the work.
//
// Deprecated: use dimp.Plan.
func (w Work) Changes(ctx context.Context, db Beginner, countChanged bool) ([]Changes, error) {
	return w.work.Changes(ctx, db, countChanged)
}

// Undo puts the tables back as they were before the work.
//
// Deprecated: use dimp.Undo.
func (w Work) Undo(ctx context.Context, tx pgx.Tx, by int32) error { return w.work.Undo(ctx, tx, by) }

// Moves calls visit with the moves that the work made in each item's prices.
//
// Deprecated: use dimp.Plan.
func (w Work) Moves(ctx context.Context, db Beginner, from time.Time, visit func([]Move) error) error {
	return price.Moves(ctx, db, w.work, from, visit)
}

// NewOrphans returns the orphans that were none before the work. by may be nil.
//
// Deprecated: use dimp.Plan.
func (w Work) NewOrphans(ctx context.Context, db Beginner, by *Loader, examples int) ([]Finding, error) {
	return check.NewOrphans(ctx, db, w.work, by.Notes(), examples)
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

// NewerImport returns the latest import whose work on a type stands, and is newer
// than that of the import with an ID: by when it was applied if any of that work
// stands, and else by when it came.
//
// Deprecated: dimp now orders files, and not whole imports.
func NewerImport(ctx context.Context, db Beginner, id int32, typ string) (*Import, error) {
	return importSelectedBy(ctx, db, `
		select import_id from dimp.standing_file
		where type = $2 and import_id <> $1 and coalesce(
			commit_number > (select min(commit_number) from dimp.standing_file where import_id = $1 and type = $2),
			import_id > $1)
		order by commit_number desc limit 1`, id, typ)
}

// QueuedAhead returns the first import before id with a file of a type that is
// held, or that has only its turn to wait for.
//
// Deprecated: dimp now orders files, and not whole imports.
func QueuedAhead(ctx context.Context, db Beginner, id int32, typ string) (*Import, error) {
	return importSelectedBy(ctx, db, `
		select min(i.id) from dimp.import_file f join dimp.import i on i.id = import_id
		where type = $2 and i.id < $1 and (f.status = 'held' or waiting) and `+importlog.SharesStore+`
			and (f.status = 'held' or not exists (select from dimp.import_file where import_id = i.id and status = 'held'))`, id, typ)
}

// importSelectedBy returns the import whose ID a query gives, or else ErrNoImport.
func importSelectedBy(ctx context.Context, db Beginner, query string, args ...any) (*Import, error) {
	var id int32 // no import has the ID 0
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, "select coalesce(("+query+"), 0)", args...).Scan(&id)
	})
	if err != nil {
		return nil, err
	}
	return importlog.ImportByID(ctx, db, id)
}

// ReplaceFile logs f in place of an earlier run of which nothing stands.
//
// Deprecated: it is no part of the feed methods, and is kept for older programs.
func ReplaceFile(ctx context.Context, tx pgx.Tx, importID int32, earlier, f *File) error {
	if err := importlog.DeleteFile(ctx, tx, importID, earlier); err != nil {
		return err
	}
	return importlog.InsertFile(ctx, tx, importID, f)
}

// RewindFile drops a file's rejects that lie past its checkpoint.
//
// Deprecated: a file now commits as a whole, and has no checkpoint.
func RewindFile(ctx context.Context, tx pgx.Tx, f *File) error {
	_, err := tx.Exec(ctx, "delete from dimp.reject where file_id = $1 and last_record > $2", f.ID, f.Checkpoint.Position)
	return err
}
