package sheetfeed

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/sheet"
)

// Fills are the names of the feed methods, as a person gives them.
var Fills = []string{"delta", "full", "kill-and-fill"}

var methods = map[string]dto.Method{
	"": dto.DeltaIncremental, "delta": dto.DeltaIncremental, "full": dto.FullIncremental, "kill-and-fill": dto.KillAndFill,
}

// Options are all, beside a sheet's own bytes, that decides what it means. The import log keeps
// them, so that an approval or a replay reads the sheet as its import did.
type Options struct {
	sheet.Mapping
	// Fill is one of Fills. With "" it is what the sheet states, or else delta.
	Fill string `json:"fill,omitempty"`
	// Worksheet names the worksheet of a workbook that has several with a header.
	Worksheet string `json:"worksheet,omitempty"`

	// dimp sets the rest when it first reads a sheet.

	// ItemStore and PriceStore are the store of a row that names none.
	ItemStore  string `json:"item_store,omitempty"`
	PriceStore string `json:"price_store,omitempty"`
	// Now is the start of a price that is to start now.
	Now time.Time `json:"now,omitzero"`
}

// Check reports an option that makes no sense.
func (o Options) Check() error {
	if _, known := methods[o.Fill]; !known {
		return fmt.Errorf("the fill is %q; it must be %s", o.Fill, alternatives(Fills))
	}
	if err := o.Mapping.Check(); err != nil {
		return err
	}
	_, _, err := o.mapped()
	return err
}

// mapped returns the mapping's headings and constants, by the positions of their columns in allColumns.
func (o Options) mapped() (headings, constants map[int]string, err error) {
	const owner = "an item sheet or a price sheet"
	seen := map[int]bool{}
	headings, err = sheet.ByPosition(o.Columns, indexOf, owner, seen)
	if err != nil {
		return nil, nil, err
	}
	constants, err = sheet.ByPosition(o.Constants, indexOf, owner, seen)
	return headings, constants, err
}

// Logged returns the options as the import log keeps them.
func (o Options) Logged() string {
	encoded, _ := json.Marshal(o) // texts, and a time of this age, cannot fail
	return string(encoded)
}

// FromLog undoes Logged. An import that had no sheet has "" in the log, which gives no options.
func FromLog(logged string) (o Options) {
	_ = json.Unmarshal([]byte(logged), &o)
	return o
}

func alternatives(words []string) string {
	last := len(words) - 1
	return strings.Join(slices.Concat(words[:last-1], []string{words[last-1] + " or " + words[last]}), ", ")
}
