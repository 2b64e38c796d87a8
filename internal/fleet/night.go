package fleet

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/inbox"
)

// A night is a bundle for each of many stores, published together. They share one trial,
// so each store waits until the canaries have processed their own bundles.

// Validated is a bundle's path, with the result of validating it.
type Validated struct {
	Path   string
	Result *dimp.Result
}

// NightIn returns the paths of the bundles in a folder. It returns none for a file, and for a folder that is itself a bundle.
func NightIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder) // validating it as a bundle says what is wrong
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".xml") {
			return nil
		}
		if inbox.Takes(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// PublishNight publishes each bundle to the store that it names. No store gets an order until all are uploaded.
func (o *Office) PublishNight(ctx context.Context, bundles []Validated, release Release) ([]*Receipt, error) {
	if release.Stores != nil {
		return nil, invalid("each bundle of a folder goes to the store that it names; leave --stores out")
	}
	bundleOf := map[string]string{}
	for _, b := range bundles {
		store := b.Result.StoreID
		if store == "" || store == allStores {
			return nil, invalid("%s is not for one store, as each bundle of a folder must be; publish it by itself", b.Result.Bundle)
		}
		if other, taken := bundleOf[store]; taken {
			return nil, invalid("%s and %s are both for store %s; a folder may have one bundle for each store",
				other, b.Result.Bundle, store)
		}
		bundleOf[store] = b.Result.Bundle
		release.Stores = append(release.Stores, store)
	}
	known, err := o.checkRelease(ctx, &release)
	if err != nil {
		return nil, err
	}
	trial := rand.Text()
	var entries []catalogueEntry
	for _, b := range bundles {
		if err := known.checkSheets(b.Result, []string{b.Result.StoreID}); err != nil {
			return nil, err
		}
		own := release
		own.Stores = []string{b.Result.StoreID}
		entry, err := o.stage(ctx, b, own, trial)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	var receipts []*Receipt
	for i, entry := range entries {
		receipt, err := o.send(ctx, known, entry, entry.delivery(), []string{bundles[i].Result.StoreID})
		if err != nil {
			return nil, err
		}
		receipts = append(receipts, receipt)
	}
	return receipts, nil
}

// SentTo returns all the stores of some receipts.
func SentTo(receipts []*Receipt) (stores []string) {
	for _, r := range receipts {
		stores = append(stores, r.SentTo...)
	}
	slices.Sort(stores)
	return stores
}
