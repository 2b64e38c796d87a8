// Package span lets a Kill And Fill skip the records whose bytes the last one had too.
//
// A span is a stretch of a file that looks like one record. That is only a guess,
// made without parsing, and nothing relies on it:
//
//   - A span's digest is remembered only if the parser stood between records
//     before it, made exactly one valid record of it, and then stood between
//     records again.
//   - A span is skipped only if the parser stands between records, and its digest
//     is remembered. Those very bytes have then been validated already.
//
// A wrong guess finds no digest, and its bytes go to the parser like any others.
package span

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// DigestSize is in bytes. If all of three million records changed in one night,
// the odds that one is taken for an old record would be one in 10¹¹.
const DigestSize = 10

// Digest stands for a span's bytes in their context. The zero Digest stands for none.
type Digest [DigestSize]byte

// Hasher makes the digests of one file's spans.
type Hasher struct{ seed uint64 }

// NewHasher takes all that gives the file's bytes their meaning, besides themselves.
func NewHasher(context []byte) Hasher {
	sum := sha256.Sum256(context)
	return Hasher{binary.BigEndian.Uint64(sum[:])}
}

// Sum returns a span's digest.
func (h Hasher) Sum(span []byte) Digest {
	sum := xxh3.Hash128Seed(span, h.seed).Bytes()
	return Digest(sum[:DigestSize])
}

// Memory is what a reader needs in order to digest records, and to skip known ones.
type Memory struct {
	// Context is what the caller knows that gives bytes their meaning, such as the
	// store and the time zone. The reader adds what the file itself says.
	Context []byte
	// Known has the digests of the records to skip. If it is nil, none is skipped.
	Known *Set
}

// Skipped is a record that was not parsed.
type Skipped struct {
	Slot uint32 // where its digest is in the Set
	Line int32
}
