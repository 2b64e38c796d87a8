package span

import (
	"encoding/binary"
	"syscall"
)

// Set is a hash table of digests, of a fixed size. It lies outside Go's heap,
// where the garbage collector would set aside as much again.
type Set struct {
	slots []byte
	room  int
	taken []uint64 // a bit for each slot
}

// NewSet returns a set with room for a count of digests. Free it after use.
func NewSet(room int) (*Set, error) {
	slots := room + room/6 + 1
	memory, err := syscall.Mmap(-1, 0, slots*DigestSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, err
	}
	return &Set{slots: memory, room: room, taken: make([]uint64, slots/64+1)}, nil
}

// Slots returns how many there are. Each slot is below that.
func (s *Set) Slots() int { return len(s.slots) / DigestSize }

// find returns the slot that holds d, or else the empty one where it belongs.
func (s *Set) find(d Digest) (slot uint32, found bool) {
	slots := uint32(s.Slots())
	slot = uint32(uint64(binary.BigEndian.Uint32(d[:])) * uint64(slots) >> 32)
	for {
		switch *s.at(slot) {
		case Digest{}:
			return slot, false
		case d:
			return slot, true
		}
		slot++
		if slot == slots {
			slot = 0
		}
	}
}

func (s *Set) at(slot uint32) *Digest { return (*Digest)(s.slots[int(slot)*DigestSize:]) }

// Add adds a digest, unless the set is full.
func (s *Set) Add(d Digest) {
	if s.room > 0 {
		s.room--
		slot, _ := s.find(d)
		*s.at(slot) = d
	}
}

// Take reports whether the set has a digest that has not been taken yet, and marks
// it as taken. So a record that a file has twice is skipped only the first time.
// A nil Set has none.
func (s *Set) Take(d Digest) (slot uint32, ok bool) {
	if s == nil {
		return 0, false
	}
	slot, found := s.find(d)
	if !found || s.isTaken(slot) {
		return 0, false
	}
	s.taken[slot/64] |= 1 << (slot % 64)
	return slot, true
}

// Taken reports whether Take has returned a digest's slot.
func (s *Set) Taken(d Digest) (slot uint32, taken bool) {
	slot, found := s.find(d)
	return slot, found && s.isTaken(slot)
}

func (s *Set) isTaken(slot uint32) bool { return s.taken[slot/64]&(1<<(slot%64)) != 0 }

// Free gives the memory back. A nil Set has none.
func (s *Set) Free() {
	if s != nil {
		_ = syscall.Munmap(s.slots) // it fails only for memory that is not mapped
	}
}
