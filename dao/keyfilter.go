package dao

import (
	"hash/maphash"

	"github.com/dimp/dimp/internal/store/table"
)

// keyFilter is a Bloom filter of the keys of families. It may say that it has a key
// that it has not, but never the opposite. Its size is fixed, however many keys there
// are: a false alarm only costs some work that was not needed.
type keyFilter struct {
	seed maphash.Seed
	// pages are made when first used, so that a short file does not pay for them all.
	pages [keyFilterPages]*keyPage
	// highest has each entity's highest key so far. A higher one is certainly new. So a
	// feed that is sorted gets no false alarm, even once millions of keys have filled the blocks.
	highest [][]byte
}

// keyBlock has all the bits of a key, so that a look costs one miss of the cache.
type keyBlock [4]uint64

type keyPage [blocksInPage]keyBlock

const (
	blocksInPage   = 1 << 9
	keyFilterPages = 1 << 9 // 8 MiB in all
	golden         = 0x9e3779b97f4a7c15
)

func newKeyFilter() *keyFilter {
	return &keyFilter{seed: maphash.MakeSeed(), highest: make([][]byte, len(table.Entities))}
}

// add adds the key of an entity, and reports whether it may have been added before.
func (f *keyFilter) add(entity int, key string) bool {
	block, bits := f.place(entity, maphash.String(f.seed, key))
	had := block.has(bits)
	for i := range block {
		block[i] |= bits[i]
	}
	if key > string(f.highest[entity]) {
		f.highest[entity] = append(f.highest[entity][:0], key...)
		return false
	}
	return had
}

// has reports whether the key of an entity may have been added.
func (f *keyFilter) has(entity int, key string) bool {
	block, bits := f.place(entity, maphash.String(f.seed, key))
	return block.has(bits)
}

func (f *keyFilter) hasBytes(entity int, key []byte) bool {
	block, bits := f.place(entity, maphash.Bytes(f.seed, key))
	return block.has(bits)
}

// place returns a key's block, and four bits in each of its words.
func (f *keyFilter) place(entity int, hash uint64) (block *keyBlock, bits keyBlock) {
	hash += uint64(entity) * golden
	page := hash / blocksInPage % keyFilterPages
	if f.pages[page] == nil {
		f.pages[page] = new(keyPage)
	}
	block = &f.pages[page][hash%blocksInPage]
	for i := range bits {
		hash = (hash ^ hash>>29) * golden
		bits[i] = uint64(1)<<(hash>>58) | 1<<(hash>>52%64) | 1<<(hash>>46%64) | 1<<(hash>>40%64)
	}
	return block, bits
}

func (b *keyBlock) has(bits keyBlock) bool {
	return b[0]&bits[0] == bits[0] && b[1]&bits[1] == bits[1] && b[2]&bits[2] == bits[2] && b[3]&bits[3] == bits[3]
}
