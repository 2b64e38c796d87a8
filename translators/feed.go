// Package translators turns the XML of each import type into typed records,
// and back.
//
// Each element has one function, such as item, that pairs its attributes and
// children with the fields of a record. The same function reads and writes:
// x.text("@Type", &v.Type) copies the attribute to the field when reading, and the
// field to the attribute when writing. Comments say that such a call "maps" the two.
package translators

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/span"
	"github.com/dimp/dimp/xsd"
)

// Feed is the XML format of one import type.
type Feed struct {
	Type dto.Type // also the prefix of its files' names
	Root string
	// After lists the types that must be imported first.
	After []dto.Type

	kinds []kind
}

// feeds is in an order that satisfies every After.
var feeds = []*Feed{
	taxFeed, currencyFeed, merchandiseFeed, storeFeed, employeeFeed, customerFeed, itemFeed, pricingFeed, scanSheetFeed,
}

// Feeds returns the nine formats, each after those that it depends on.
func Feeds() []*Feed { return slices.Clone(feeds) }

// ByName returns the feed that a file's name selects, or nil.
func ByName(name string) *Feed {
	name = strings.ToLower(path.Base(name))
	if strings.HasPrefix(name, "itemclassificationmod") {
		return reclassificationFeed
	}
	return findFeed(func(f *Feed) bool { return strings.HasPrefix(name, strings.ToLower(string(f.Type))) })
}

// ByRoot returns the feed that has the root element, or nil.
func ByRoot(root string) *Feed { return findFeed(func(f *Feed) bool { return f.Root == root }) }

func findFeed(matches func(*Feed) bool) *Feed {
	for _, feed := range feeds {
		if matches(feed) {
			return feed
		}
	}
	return nil
}

// Amends reports whether the feed's files only amend stored records, whatever
// fill type they state.
func (f *Feed) Amends() bool { return f == reclassificationFeed }

// Setting supplies what a file does not say itself.
type Setting struct {
	StoreID  string         // of a record that names no store
	Locale   string         // of a text that names no language
	TimeZone *time.Location // of a time that names no zone
	// Image returns the SHA-256 of a picture in the bundle, if it is there.
	Image func(name string) (digest [32]byte, found bool, err error)
	// ImageEntry, if set, returns the entry of the bundle that a picture is written to.
	ImageEntry func(dto.Image) string
	// Portable writes nothing that depends on the reader's TimeZone.
	Portable bool
	// Memory is for dimp's own use. With it a Reader skips the records that it knows.
	Memory *span.Memory
}

// kind is one kind of record in a feed.
type kind struct {
	// path leads from the root to the record's element, as in "PreloadData/Color".
	path string
	// key names the field that tells a person which record is meant.
	key string
	// uncounted marks the head of a tree, which is stored but left out of a file's count of records.
	uncounted bool
	// read translates an element. To save an allocation it overwrites spare, the
	// record before, if that is of the same type.
	read func(x node, spare dto.Record) dto.Record
	// fits reports whether a record is written as this kind.
	fits  func(r dto.Record) bool
	write func(x node, r dto.Record)
}

// record returns the kind whose elements are at a path, and are mapped by describe.
func record[T any, R interface {
	*T
	dto.Record
}](path, key string, describe func(node, R)) kind {
	return kind{
		path: path, key: key,
		read: func(x node, spare dto.Record) dto.Record {
			r, ok := spare.(R)
			if ok {
				*r = *new(T)
			} else {
				r = new(T)
			}
			describe(x, r)
			return r
		},
		fits: func(r dto.Record) bool {
			_, ok := r.(R)
			return ok
		},
		write: func(x node, r dto.Record) { describe(x, r.(R)) },
	}
}

// where is for kinds that share a record type: it makes k write only the records that match.
func where[R dto.Record](k kind, matches func(R) bool) kind {
	k.fits = func(r dto.Record) bool {
		typed, ok := r.(R)
		return ok && matches(typed)
	}
	return k
}

func uncounted(k kind) kind {
	k.uncounted = true
	return k
}

func (f *Feed) readerOptions(maxRecordSize int) xsd.Options {
	options := xsd.Options{MaxRecordSize: maxRecordSize, Private: f.Type.IsPersonal()}
	for _, k := range f.kinds {
		options.Records = append(options.Records, k.path)
	}
	return options
}

// header maps the attributes of a file's root element.
func header(x node, h *dto.Header) {
	method := dto.Of(string(h.Method))
	x.text("@FillType", &method)
	h.Method = dto.Method(method.Value)
	x.instant("@CreationDate", &h.CreatedAt)
	x.instant("@ExpirationDate", &h.ExpiresAt)
	x.text("@Version", &h.Version)
	x.int("@Priority", &h.Priority)
	x.int("@Batch", &h.Batch)
	x.int("@GroupType", &h.GroupType)
}
