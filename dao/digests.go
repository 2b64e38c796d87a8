package dao

import (
	"syscall"
)

const digestSize = 12

// digest is 96 bits of a SHA-256.
type digest [digestSize]byte

// digestSet is a hash table of a fixed size. It lies outside the heap, where the
// collector would double it. A nil one is empty.
type digestSet struct {
	slots []byte
	room  int
}

func newDigestSet(most int) (*digestSet, error) {
	slots, err := syscall.Mmap(-1, 0, (most+most/8+1)*digestSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return &digestSet{slots, most}, nil
}

// slot returns the one that holds d, or else the empty one where it belongs.
func (s *digestSet) slot(d digest) *digest {
	at := int(uint64(be.Uint32(d[:]))*uint64(len(s.slots)/digestSize)>>32) * digestSize
	for ; ; at += digestSize {
		if at == len(s.slots) {
			at = 0
		}
		if slot := (*digest)(s.slots[at:]); *slot == d || *slot == (digest{}) {
			return slot
		}
	}
}

func (s *digestSet) add(d digest) {
	if s.room--; s.room >= 0 {
		*s.slot(d) = d
	}
}

func (s *digestSet) has(d digest) bool { return s != nil && *s.slot(d) != digest{} }

func (s *digestSet) free() {
	if s != nil {
		_ = syscall.Munmap(s.slots) // it fails only for memory that is not mapped
	}
}
