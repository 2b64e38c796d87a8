package main

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestAMessageIsPlacedWhateverItsWords(t *testing.T) {
	f := &dimp.File{Name: "Item.xml", Type: "Item", Status: dimp.Failed, ErrorCount: 1}
	f.Errors = []dimp.Message{{Line: 3, Message: "Item.xml.bak is not an image"}}
	var out strings.Builder
	a := &app{out: &out}
	a.printMessages(&dimp.Result{Files: []*dimp.File{f}}, allErrors)
	linktest.Has(t, out.String(), "error: Item.xml, line 3: Item.xml.bak is not an image")
}

func TestASkippedFileIsNamedOnce(t *testing.T) {
	t.Parallel()
	bundle := storetest.Write(t, "night.zip", storetest.Zip(storetest.Files{
		"Item.xml":    storetest.XML("ItemImport", "DeltaIncremental", ""),
		"Other.xml":   "<Other/>",
		"Pricing.xml": storetest.XML("PricingImport", "DeltaIncremental", ""),
	}))
	a := newAppliance(t, t.TempDir(), "")
	out := a.run("validate", bundle, "--role", "central")
	linktest.Has(t, out, "warning: Other.xml was skipped", "warning: Pricing.xml was skipped")
	a.refuses("error: Other.xml was skipped", "validate", bundle, "--strict")
}
