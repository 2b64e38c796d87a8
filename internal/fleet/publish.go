package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
	"github.com/dimp/dimp/internal/links"
)

// Release says who gets a bundle, and when.
type Release struct {
	Stores, Canaries []string
	At               time.Time
	Now              bool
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

// audienceOf sorts IDs, and leaves only CORP if that is among them.
func audienceOf(ids []string) (audience []string, _ error) {
	for _, id := range ids {
		store, err := StoreID(id)
		if err != nil {
			return nil, invalid("%v", err)
		} else if store == all {
			return []string{all}, nil
		}
		audience = append(audience, store)
	}
	slices.Sort(audience)
	return slices.Compact(audience), nil
}

// check completes a release from the bundle's own store.
func (r *Release) check(valid *dimp.Result) (err error) {
	if r.Stores == nil && valid.StoreID == "" {
		return invalid("%s names no store; say who gets it with --stores, and CORP for all", valid.Bundle)
	} else if r.Stores == nil {
		r.Stores = []string{valid.StoreID}
	}
	if r.Stores, err = audienceOf(r.Stores); err != nil {
		return err
	} else if own := valid.StoreID; own != "" && own != all && !slices.Equal(r.Stores, []string{own}) {
		return invalid("%s is for store %s, and any other would refuse it; leave --stores out", valid.Bundle, own)
	}
	r.Canaries, err = audienceOf(r.Canaries)
	for _, canary := range r.Canaries {
		if canary == all || !(Publication{Stores: r.Stores}).isFor(canary) {
			return invalid("the canary %s must be one of the stores that get the bundle", canary)
		}
	}
	return err
}

// Publish stores a bundle that has been validated, and has stores fetch it.
// Publishing it again changes its terms for the stores that do not have it yet.
func (o *Office) Publish(ctx context.Context, path string, valid *dimp.Result, r Release) (*Receipt, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || !inbox.Takes(valid.Bundle) {
		return nil, invalid("an inbox takes only a zip or jar whose name is not hidden; to make one: dimp pack FOLDER BUNDLE.zip")
	} else if err := r.check(valid); err != nil {
		return nil, err
	} else if time.Until(r.At) > o.retention()/2 {
		return nil, invalid("--at is further off than half of the hub's retention of %s, so a store that is off then might miss it; publish it later", o.retention())
	}
	id := idOf(valid.Bundle, valid.SHA256)
	e, err := o.find(ctx, id)
	if errors.Is(err, links.ErrNotFound) {
		e.Published = time.Now()
	} else if err != nil {
		return nil, err
	}
	e.Stores, _ = audienceOf(append(e.Stores, r.Stores...))
	e.Bundle, e.Recalled = Bundle{id, valid.Bundle, valid.SHA256, info.Size(), r.At, r.Now, r.Canaries, e.Expires}, false
	shelf := "fleet.content." + some + "."
	if len(e.Stores) == 1 {
		shelf = "fleet.content." + e.Stores[0] + "."
	}
	if !strings.HasPrefix(e.Content.Subject, shelf) || time.Until(e.Expires) < o.retention()*3/4 {
		e.Content, e.Expires = content{shelf + rand.Text(), make([]byte, 32)}, time.Now().Add(o.retention())
		rand.Read(e.Content.Key) //nolint:errcheck // it never fails
		if err := o.upload(ctx, path, e); err != nil {
			return nil, fmt.Errorf("store %s: %w", e.Name, err)
		}
	}
	return o.send(ctx, e, order{Kind: deliver, Bundle: e.Bundle, Content: e.Content, Trial: rand.Text()}, r.Stores)
}

func (o *Office) upload(ctx context.Context, path string, e entry) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum, plain := sha256.New(), make([]byte, chunkSize)
	for n := int64(0); n*chunkSize < e.Size; n++ {
		plain = plain[:min(chunkSize, e.Size-n*chunkSize)]
		subject, seal, nonce, err := e.Content.chunk(n)
		if err == nil {
			_, err = io.ReadFull(io.TeeReader(file, sum), plain)
		}
		if err == nil {
			err = persist(ctx, func(ctx context.Context) error {
				_, err := o.conn.Publish(ctx, o.wayIn(contentStream, subject), seal.Seal(nil, nonce, plain, nil))
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	if hex.EncodeToString(sum.Sum(nil)) != e.SHA256 {
		return errors.New("it has changed since it was validated; publish it once it is complete")
	}
	return nil
}

// Tell has stores recall, approve, discard or undo a bundle. With no stores, it tells all that got it.
func (o *Office) Tell(ctx context.Context, kind, bundle string, stores []string, force bool) (*Receipt, error) {
	e, err := o.find(ctx, bundle)
	if err == nil {
		stores, err = audienceOf(stores)
	}
	if err != nil {
		return nil, err
	} else if stores == nil || stores[0] == all {
		stores, e.Recalled = e.Stores, e.Recalled || kind == Recall
	}
	if at := slices.IndexFunc(stores, func(store string) bool { return !e.isFor(store) }); at >= 0 {
		return nil, invalid("%s was not published to store %s", e.Name, stores[at])
	}
	return o.send(ctx, e, order{Kind: kind, Bundle: Bundle{ID: e.ID}, Force: force}, stores)
}

// send writes the catalogue first, so that no store gets what head office cannot see.
func (o *Office) send(ctx context.Context, e entry, what order, stores []string) (*Receipt, error) {
	known, err := o.stores(ctx)
	if err == nil {
		err = o.record(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	receipt := &Receipt{e.Publication, stores, []string{}}
	named, _ := audienceOf(slices.DeleteFunc(slices.Concat(stores, what.Bundle.Canaries), func(store string) bool { return store == all }))
	for _, store := range named {
		if _, ok := known[store]; !ok {
			receipt.Warnings = append(receipt.Warnings, fmt.Sprintf("store %s is not enrolled, and has never been heard from", store))
		}
	}
	sending, ctx := errgroup.WithContext(ctx)
	sending.SetLimit(16)
	for _, store := range stores {
		sending.Go(func() error {
			return persist(ctx, func(ctx context.Context) error { return o.append(ctx, store, what) })
		})
	}
	if err := errors.Join(sending.Wait(), o.conn.Conn().Flush()); err != nil {
		return nil, fmt.Errorf("not every store may have the order; it is safe to give it again: %w", err)
	}
	return receipt, nil
}

// append fails if another has taken the next number meanwhile.
func (o *Office) append(ctx context.Context, audience string, what order) error {
	var previous order
	last, err := get(ctx, o.conn, orderStream, "fleet.order."+audience+".*")
	if err == nil {
		err = json.Unmarshal(last.data, &previous)
	}
	if err != nil && !errors.Is(err, errAbsent) {
		return err
	}
	what.Number, what.Previous = previous.Number+1, last.Time
	subject := o.wayIn(orderStream, fmt.Sprint("fleet.order.", audience, ".", what.Number))
	if err := put(ctx, o.conn, subject, what, jetstream.WithExpectLastSequencePerSubject(0)); err != nil {
		return err
	}
	return o.conn.Conn().Publish("fleet.news."+audience, nil)
}
