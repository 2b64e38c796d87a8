package dao

import "hash/maphash"

// keyFilter is a Bloom filter of the keys that a fill has met. Its size is
// fixed, however many there are: a false alarm only costs a question to the
// database, which knows for certain.
type keyFilter struct {
	seed  maphash.Seed
	words []uint64
}

const keyFilterWords = 1 << 20 // 8 MiB

func newKeyFilter() *keyFilter {
	return &keyFilter{maphash.MakeSeed(), make([]uint64, keyFilterWords)}
}

// add reports whether the key of an entity may have been added before.
func (f *keyFilter) add(entity int, key string) (met bool) {
	type entry struct {
		entity, round int
		key           string
	}
	met = true
	for round := range 3 {
		hash := maphash.Comparable(f.seed, entry{entity, round, key})
		word := &f.words[hash%keyFilterWords]
		var bits uint64
		for hash /= keyFilterWords; hash >= 1<<12; hash >>= 6 { // six bits of one word
			bits |= 1 << (hash % 64)
		}
		met = met && *word&bits == bits
		*word |= bits
	}
	return met
}
