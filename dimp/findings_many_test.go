package dimp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/store/importlog"
	"github.com/dimp/dimp/internal/store/price"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Past 10,000 suspects, the checks change from looking rows up to reading whole tables.
func TestFindingsAmongMoreRowsThanAreNoted(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	orphans := func(from, to int, attributes string) (records []string) {
		for _, record := range catalogue(from, to, "10") {
			records = append(records, strings.Replace(record, "<Item ", "<Item "+attributes+" ", 1))
		}
		return records
	}
	expect := func(bundle files, warnings ...string) {
		t.Helper()
		messages := storetest.Messages(s.Import(storetest.Bundle(t, bundle)))
		for _, warning := range warnings {
			if !strings.Contains(messages, warning) {
				t.Errorf("no warning %q among:\n%s", warning, messages)
			}
		}
	}

	first := append(orphans(1, 10_200, `TaxGroup="5" POSDepartmentID="7"`), orphans(10_201, 10_300, `TaxGroup="5"`)...)
	first = append(first, strings.Replace(stocked("Twin", "10"), "BTwin", "B3", 1))
	expect(items(fill, first...),
		"unknown tax group: 10,300,", "unknown department: 10,200,", "barcodes that ring up several items: 1, such as B3 (3, Twin)")

	// An item that keeps its unknown value is no new orphan.
	second := append(orphans(1, 10_100, `TaxGroup="6" POSDepartmentID="7"`), orphans(10_101, 10_250, `TaxGroup="5" POSDepartmentID="8"`)...)
	expect(items(delta, second...), "unknown tax group: 10,100,", "unknown department: 150, such as 10101, which names 8")
}

func TestMovesStopWithTheirContext(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	result := s.Import(storetest.Bundle(t, items(fill, catalogue(1, 5, "10")...)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var visited []string
	err := price.Moves(ctx, s.Connect(), importlog.WorkOf(result.Files...), time.Now(), func(moves []price.Move) error {
		visited = append(visited, moves[0].ItemID)
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || fmt.Sprint(visited) != "[1]" {
		t.Errorf("visited %v and returned %v, want only item 1 and the context's error", visited, err)
	}
}
