package dao

import (
	"hash/maphash"
)

// keyFilter is a Bloom filter of the keys that a fill has met. Its size is
// fixed, however many there are: a false alarm only costs a question to the
// database, which knows for certain.
type keyFilter struct {
	seed  maphash.Seed
	words []uint64
}

const (
	keyFilterWords = 1 << 20 // 8 MiB
	golden         = 0x9e3779b97f4a7c15
)

func newKeyFilter() *keyFilter {
	return &keyFilter{maphash.MakeSeed(), make([]uint64, keyFilterWords)}
}

// add reports whether the key of an entity may have been added before.
func (f *keyFilter) add(entity int, key string) bool { return f.look(entity, key, true) }

// has is add that adds nothing.
func (f *keyFilter) has(entity int, key string) bool { return f.look(entity, key, false) }

func (f *keyFilter) look(entity int, key string, add bool) (met bool) {
	// All of a key's bits are in four neighbouring words, so it costs one cache miss.
	hash := maphash.String(f.seed, key) + uint64(entity)*golden
	block := f.words[hash%(keyFilterWords/4)*4:][:4]
	met = true
	for i := range block {
		hash = (hash ^ hash>>29) * golden
		bits := uint64(1)<<(hash>>58) | 1<<(hash>>52%64) | 1<<(hash>>46%64) | 1<<(hash>>40%64)
		if met = met && block[i]&bits == bits; add {
			block[i] |= bits
		}
	}
	return met
}
