// Package fingerprint digests the master data, so that two stores can be seen to agree.
//
// Each row is hashed on its own, and a type's hashes are added up. So the order of
// the rows does not matter, and nothing is kept in memory. Rows are hashed in
// PostgreSQL's binary format, which neither its version nor a session's settings change.
package fingerprint

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Report is the JSON of dimp fingerprint and of its route.
type Report struct {
	Fingerprints map[string]string `json:"fingerprints"`
}

// Of returns a digest in hex for each import type, all from one snapshot.
func Of(ctx context.Context, db pgtx.Beginner) (map[string]string, error) {
	sums := map[dto.Type]*sum{}
	var parts []part
	for _, t := range table.All {
		sums[t.Entity.Type] = &sum{}
		parts = append(parts, part{name: t.Name, typ: t.Entity.Type, row: rowOf(t), from: t.Live()})
	}
	parts = append(parts, part{name: "ties", typ: dto.PricingType, row: tieColumns, from: tieWinners})

	err := pgtx.Survey(ctx, db, func(tx pgx.Tx) error {
		// One statement sees one snapshot, even inside a caller's transaction.
		rows, _ := tx.Query(ctx, allRows(parts), pgtx.Once)
		defer rows.Close()
		var named []byte
		for rows.Next() {
			values := rows.RawValues()
			p := parts[binary.BigEndian.Uint32(values[0])]
			named = append(named[:0], p.name...)
			named = append(named, values[1]...)
			sums[p.typ].add(sha256.Sum256(named))
		}
		return rows.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("read the tables for their fingerprints: %w", err)
	}
	digests := map[string]string{}
	for typ, s := range sums {
		digests[string(typ)] = s.digest(typ)
	}
	return digests, nil
}

// part is some rows that go into a type's digest.
type part struct {
	name string
	typ  dto.Type
	// row and from are SQL: the columns, and where they are read.
	row, from string
}

// allRows is a query for every row of the parts: its part's place, and its bytes.
func allRows(parts []part) string {
	queries := make([]string, len(parts))
	for i, p := range parts {
		queries[i] = fmt.Sprintf("select %d, record_send(row(%s)) from %s", i, p.row, p.from)
	}
	return strings.Join(queries, "\nunion all ")
}

// rowOf lists a table's data. Whether a value came from the tax overlay is no part of that.
func rowOf(t *table.Table) string {
	var values []string
	for _, c := range t.Columns {
		if t.Overlay == nil || c.Name != t.Overlay.Mark {
			values = append(values, c.Canonical())
		}
	}
	return strings.Join(values, ", ")
}

// sum is a sum of hashes, modulo 2^256. Its most significant word comes first.
type sum [4]uint64

func (s *sum) add(hash [sha256.Size]byte) {
	var carry uint64
	for i := len(s) - 1; i >= 0; i-- {
		s[i], carry = bits.Add64(s[i], binary.BigEndian.Uint64(hash[8*i:]), carry)
	}
}

func (s *sum) digest(typ dto.Type) string {
	content := []byte(typ)
	for _, word := range s {
		content = binary.BigEndian.AppendUint64(content, word)
	}
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:])
}
