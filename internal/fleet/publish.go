package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/sheet"
)

// Release says who gets a bundle, and when.
type Release struct {
	// Stores is nil for the store that the bundle names.
	Stores []string
	// The others are as in Bundle.
	Canaries []string
	At       time.Time
	Now      bool
}

// Receipt is what has been sent.
type Receipt struct {
	Publication
	// SentTo is the stores of this order, which may be fewer than the bundle's.
	SentTo   []string `json:"sent_to"`
	Warnings []string `json:"warnings"`
}

func invalid(format string, args ...any) error {
	return links.Refuse(links.ErrInvalid, format, args...)
}

// normalizeStores spells IDs as StoreID does, and sorts them with no repeats. If CORP is among them, it returns that alone.
func normalizeStores(ids []string) ([]string, error) {
	var stores []string
	for _, id := range ids {
		store, err := StoreID(id)
		if err != nil {
			return nil, invalid("%v", err)
		}
		if store == allStores {
			return []string{allStores}, nil
		}
		stores = append(stores, store)
	}
	slices.Sort(stores)
	return slices.Compact(stores), nil
}

// complete fills in and normalizes a release's stores, and checks that they suit the bundle.
func (r *Release) complete(validated *dimp.Result) (err error) {
	own := validated.StoreID
	if r.Stores == nil {
		if own == "" {
			return invalid("%s names no store; say who gets it with --stores, and CORP for all", validated.Bundle)
		}
		r.Stores = []string{own}
	}
	r.Stores, err = normalizeStores(r.Stores)
	if err != nil {
		return err
	}
	if own != "" && own != allStores && !slices.Equal(r.Stores, []string{own}) {
		return invalid("%s is for store %s, and any other would refuse it; leave --stores out", validated.Bundle, own)
	}
	return nil
}

// checkRelease normalizes a release's stores and canaries, and checks those and its time. It returns the stores that the hub knows.
func (o *Office) checkRelease(ctx context.Context, r *Release) (known roster, err error) {
	r.Stores, err = normalizeStores(r.Stores)
	if err != nil {
		return known, err
	}
	r.Canaries, err = normalizeStores(r.Canaries)
	if err != nil {
		return known, err
	}
	if time.Until(r.At) > o.hubRetention()/2 {
		return known, invalid("--at is further off than half of the hub's retention of %s, "+
			"so a store that is off then might miss it; publish it later", o.hubRetention())
	}
	known, err = o.readStores(ctx)
	if err != nil {
		return known, err
	}
	recipients := Publication{Stores: r.Stores}
	for _, canary := range r.Canaries {
		if canary == allStores || !recipients.isFor(canary) {
			return known, invalid("the canary %s must be one of the stores that get the bundle", canary)
		}
		if !known.has(canary) {
			return known, invalid("the canary %s is not enrolled, so every other store would wait for it; "+
				"enrol it, or name another", canary)
		}
	}
	return known, nil
}

// Publish uploads a bundle that has been validated, and orders stores to fetch it.
// Publishing it again changes its time and canaries for the stores that do not have it yet.
func (o *Office) Publish(ctx context.Context, path string, validated *dimp.Result, release Release) (*Receipt, error) {
	if _, err := sizeOfArchive(path, validated.Bundle); err != nil {
		return nil, err
	}
	if err := release.complete(validated); err != nil {
		return nil, err
	}
	known, err := o.checkRelease(ctx, &release)
	if err != nil {
		return nil, err
	}
	if err := known.checkSheets(validated, release.Stores); err != nil {
		return nil, err
	}
	entry, err := o.stage(ctx, Validated{Path: path, Result: validated}, release, rand.Text())
	if err != nil {
		return nil, err
	}
	return o.send(ctx, known, entry, entry.delivery(), release.Stores)
}

// checkSheets refuses to send a sheet to a store whose release would pass over it, and report the rest as processed.
func (r roster) checkSheets(validated *dimp.Result, stores []string) error {
	if !slices.ContainsFunc(validated.Files, func(f *dimp.File) bool { return f.Type != "" && sheet.IsSheet(f.Name) }) {
		return nil
	}
	var tooOld []string
	for store, last := range r.members {
		if last.Every > 0 && !last.ReadsSheets && (Publication{Stores: stores}).isFor(store) {
			tooOld = append(tooOld, store)
		}
	}
	if tooOld == nil {
		return nil
	}
	slices.Sort(tooOld)
	return invalid("%s has a sheet, which the release of dimp in %s cannot read; upgrade there, or name the others with --stores",
		validated.Bundle, DescribeStores(tooOld))
}

// sizeOfArchive refuses a bundle that no inbox would take.
func sizeOfArchive(path, name string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() || !inbox.Takes(name) {
		return 0, invalid("an inbox takes only a zip or jar whose name is not hidden; to make one: dimp pack FOLDER BUNDLE.zip")
	}
	return info.Size(), nil
}

// stage uploads a bundle, and returns its entry for the catalogue. No store knows of it yet.
func (o *Office) stage(ctx context.Context, b Validated, release Release, trial string) (catalogueEntry, error) {
	size, err := sizeOfArchive(b.Path, b.Result.Bundle)
	if err != nil {
		return catalogueEntry{}, err
	}
	id := bundleID(b.Result.Bundle, b.Result.SHA256)
	entry, err := o.findEntry(ctx, id)
	if errors.Is(err, links.ErrNotFound) {
		entry.Published = time.Now()
	} else if err != nil {
		return catalogueEntry{}, err
	}
	entry.Stores, _ = normalizeStores(append(entry.Stores, release.Stores...)) // both lists have been checked
	entry.Recalled = false
	entry.Trial = trial
	entry.Bundle = Bundle{
		ID:       id,
		Name:     b.Result.Bundle,
		SHA256:   b.Result.SHA256,
		Size:     size,
		At:       release.At,
		Now:      release.Now,
		Canaries: release.Canaries,
		Expires:  entry.Expires,
	}
	entry.Types, entry.Fills = typesOf(b.Result)
	if err := o.ensureContent(ctx, b.Path, &entry); err != nil {
		return catalogueEntry{}, fmt.Errorf("store %s: %w", entry.Name, err)
	}
	return entry, nil
}

// typesOf returns the types of a bundle's files, and those of its Kill And Fills.
func typesOf(validated *dimp.Result) (types, fills []string) {
	for _, f := range validated.Files {
		if f.Type == "" {
			continue // it is no feed
		}
		types = append(types, f.Type)
		if f.FillType == string(dto.KillAndFill) {
			fills = append(fills, f.Type)
		}
	}
	slices.Sort(types)
	slices.Sort(fills)
	return slices.Compact(types), slices.Compact(fills)
}

// ensureContent uploads a bundle, unless the hub has a copy that all of its stores
// can read, with three quarters of the retention left.
func (o *Office) ensureContent(ctx context.Context, path string, entry *catalogueEntry) error {
	audience := someStores
	if len(entry.Stores) == 1 {
		audience = entry.Stores[0]
	}
	prefix := "fleet.content." + audience + "."
	if strings.HasPrefix(entry.Content.Subject, prefix) && time.Until(entry.Expires) >= o.hubRetention()*3/4 {
		return nil
	}
	entry.Content = newContent(prefix)
	entry.Expires = time.Now().Add(o.hubRetention())
	return o.upload(ctx, path, *entry)
}

func (o *Office) upload(ctx context.Context, path string, entry catalogueEntry) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	buffer := make([]byte, chunkSize)
	for number := int64(0); number*chunkSize < entry.Size; number++ {
		chunk := buffer[:min(chunkSize, entry.Size-number*chunkSize)]
		if _, err := io.ReadFull(io.TeeReader(file, sum), chunk); err != nil {
			return err
		}
		encrypted, err := entry.Content.encrypt(number, chunk)
		if err != nil {
			return err
		}
		subject := o.inputSubject(contentStream, entry.Content.chunkSubject(number))
		err = o.retry(ctx, func(ctx context.Context) error {
			_, err := o.conn.Publish(ctx, subject, encrypted)
			return err
		})
		if err != nil {
			return err
		}
	}
	if hex.EncodeToString(sum.Sum(nil)) != entry.SHA256 {
		return errors.New("it has changed since it was validated; publish it once it is complete")
	}
	return nil
}

// SendOrder has stores recall, approve, discard or undo the bundle with a name or ID.
// With no stores, the order goes to all that the bundle was published to. The context says who gives it, and why.
func (o *Office) SendOrder(ctx context.Context, kind, bundle string, stores []string, force bool) (*Receipt, error) {
	if !slices.Contains(Orders, kind) {
		return nil, invalid("there is no order %q; give one of %s", kind, strings.Join(Orders, ", "))
	}
	decision, err := decisionOf(ctx, kind)
	if err != nil {
		return nil, err
	}
	entry, err := o.findEntry(ctx, bundle)
	if err != nil {
		return nil, err
	}
	stores, err = normalizeStores(stores)
	if err != nil {
		return nil, err
	}
	if stores == nil || stores[0] == allStores {
		stores = entry.Stores
		if kind == Recall {
			entry.Recalled = true
		}
	}
	for _, store := range stores {
		if !entry.isFor(store) {
			return nil, invalid("%s was not published to store %s", entry.Name, store)
		}
	}
	entry.recordOrder(GivenOrder{Decision: decision, To: DescribeStores(stores)})
	given := order{Kind: kind, Bundle: Bundle{ID: entry.ID}, Force: force, Person: decision.Person, Reason: decision.Reason}
	known, err := o.readStores(ctx)
	if err != nil {
		return nil, err
	}
	return o.send(ctx, known, entry, given, stores)
}

// decisionOf returns who gives an order, and why.
func decisionOf(ctx context.Context, kind string) (audit.Decision, error) {
	const longestReason = 500
	decision := audit.Decision{Action: kind, Person: audit.Person(ctx), Reason: strings.TrimSpace(audit.Reason(ctx)), At: time.Now()}
	if utf8.RuneCountInString(decision.Reason) > longestReason {
		return decision, invalid("the reason is too long; give up to %d characters", longestReason)
	}
	return decision, nil
}

// send gives an order about a bundle. It writes the catalogue first, so that no store gets what head office cannot see.
func (o *Office) send(ctx context.Context, known roster, entry catalogueEntry, given order, stores []string) (*Receipt, error) {
	if err := o.saveEntry(ctx, entry); err != nil {
		return nil, err
	}
	if err := o.giveOrder(ctx, given, stores); err != nil {
		return nil, err
	}
	receipt := &Receipt{Publication: entry.Publication, SentTo: stores, Warnings: []string{}}
	for _, store := range stores {
		if known.retired[store] {
			receipt.Warnings = append(receipt.Warnings, fmt.Sprintf("store %s is retired", store))
		} else if !known.has(store) && store != allStores {
			receipt.Warnings = append(receipt.Warnings, fmt.Sprintf("store %s is not enrolled, and has never been heard from", store))
		}
	}
	return receipt, nil
}

func (o *Office) giveOrder(ctx context.Context, given order, stores []string) error {
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(16)
	for _, store := range stores {
		senders.Go(func() error {
			return o.retry(ctx, func(ctx context.Context) error { return o.appendOrder(ctx, store, given) })
		})
	}
	sendErr := senders.Wait()
	// This comes also after a failure, so that the stores that have the order hear of it.
	flushErr := o.conn.Conn().FlushTimeout(min(o.patience, bus.Patience))
	if err := errors.Join(sendErr, flushErr); err != nil {
		return fmt.Errorf("not every store may have the order; it is safe to give it again: %w", err)
	}
	return nil
}

// appendOrder adds an order to an audience's list, and announces it. If someone else
// takes the next number first, it fails with an error that Office.retry retries.
func (o *Office) appendOrder(ctx context.Context, audience string, given order) error {
	last, err := getLast(ctx, o.conn, orderStream, "fleet.order."+audience+".*")
	if err != nil && !errors.Is(err, errAbsent) {
		return err
	}
	var lastNumber int
	if err == nil {
		lastNumber, err = orderNumber(last)
		if err != nil {
			return err
		}
	}
	given.Number = lastNumber + 1
	given.Previous = last.Time
	subject := o.inputSubject(orderStream, fmt.Sprint("fleet.order.", audience, ".", given.Number))
	if err := putJSON(ctx, o.conn, subject, given, jetstream.WithExpectLastSequencePerSubject(0)); err != nil {
		return err
	}
	return o.conn.Conn().Publish("fleet.news."+audience, nil)
}
