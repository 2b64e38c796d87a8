package labels

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dimp/dimp/internal/store/price"
)

// Spool is a whole List, in a temporary file.
//
// Names cannot be looked up while the changes are being read, and there may be millions
// of changes. So they go to the file first. That way a slow reader holds no connection either.
type Spool struct {
	// Total is the count of changes.
	Total int

	list List
	file *os.File
}

// Spool works out the whole list. The caller must close it.
func (l List) Spool(ctx context.Context) (*Spool, error) {
	file, err := os.CreateTemp("", "dimp-")
	if err != nil {
		return nil, err
	}
	s := &Spool{list: l, file: file}
	if err := s.fill(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees the file.
func (s *Spool) Close() { _ = s.file.Close() } // nothing in it is needed any more

// fill writes the changes as a series of JSON arrays.
func (s *Spool) fill(ctx context.Context) error {
	// With no name, the file is gone once it is closed, even by a crash.
	if err := os.Remove(s.file.Name()); err != nil {
		return err
	}
	const batchSize = 1000
	batches := json.NewEncoder(s.file)
	var batch []price.Change
	err := s.list.read(ctx, func(changes []price.Change) error {
		s.Total += len(changes)
		batch = append(batch, changes...)
		if len(batch) < batchSize {
			return nil
		}
		err := batches.Encode(batch)
		batch = batch[:0]
		return err
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return batches.Encode(batch)
}

// eachBatch calls visit with all the changes, some at a time.
func (s *Spool) eachBatch(ctx context.Context, visit func([]PriceChange) error) error {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	batches := json.NewDecoder(s.file)
	for {
		var batch []price.Change
		err := batches.Decode(&batch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read the price changes back: %w", err)
		}
		named, err := s.list.withNames(ctx, batch)
		if err != nil {
			return err
		}
		if err := visit(named); err != nil {
			return err
		}
	}
}
