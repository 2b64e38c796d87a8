package erasure

import (
	"crypto/sha256"
	"slices"
	"time"
)

// Index finds a person's erasures. A nil Index has none.
type Index struct {
	salts    [][]byte // nearly always one
	byDigest map[[sha256.Size]byte]List
}

// Index returns nil for an empty list.
func (l List) Index() *Index {
	if len(l) == 0 {
		return nil
	}
	x := &Index{byDigest: map[[sha256.Size]byte]List{}}
	for _, e := range l {
		if !slices.ContainsFunc(x.salts, func(salt []byte) bool { return slices.Equal(salt, e.Salt) }) {
			x.salts = append(x.salts, e.Salt)
		}
		digest := [sha256.Size]byte(e.Digest)
		x.byDigest[digest] = append(x.byDigest[digest], e)
	}
	return x
}

// Age is what is known of how old some data is.
type Age struct {
	// Created and Arrived are zero if they are not known.
	Created, Arrived time.Time
	// Bundles has the SHA-256 of the bundles that it came in.
	Bundles []string
}

// Standing is how data about a person stands to that person's erasure.
type Standing int

// The standings.
const (
	NeverErased Standing = iota
	SentAgain            // the data is newer than the erasure
	Erased               // it is older, and must not be stored
)

// StandingOf judges data of some age about a person.
func (x *Index) StandingOf(p Person, age Age) Standing {
	if x == nil {
		return NeverErased
	}
	standing := NeverErased
	for _, salt := range x.salts {
		for _, e := range x.byDigest[p.digest(salt)] {
			if e.covers(age) {
				return Erased
			}
			standing = SentAgain
		}
	}
	return standing
}

// covers reports whether data is from before the erasure.
func (e Erasure) covers(age Age) bool {
	createdBefore := !age.Created.IsZero() && age.Created.Before(e.At.Truncate(time.Second)) // feeds give whole seconds
	arrivedBefore := !age.Arrived.IsZero() && age.Arrived.Before(e.At)
	wasKnown := slices.ContainsFunc(age.Bundles, func(sha string) bool { return slices.Contains(e.Bundles, sha) })
	return createdBefore || arrivedBefore || wasKnown
}
