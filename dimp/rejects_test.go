package dimp_test

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Each fault is a text that is replaced to mend it.
var faults = strings.NewReplacer(`"1,5"`, `"1.5"`, "Itemcost", "ItemCost", "<item ", "<Item ", "</item>", "</Item>",
	"<b>x</b>", "", "oops", "", `LevelID="two"`, `LevelID="2"`, "Maybe", "0")

func TestMendedRejectsLeaveNothingMissing(t *testing.T) {
	t.Parallel()
	every := storetest.EveryField()
	incremental := func(name string) string { return strings.Replace(every[name], fill, full, 1) }
	faulty := together(items(delta,
		stocked("1", "1"),
		`<Item ID="2" ItemCost="1,5" ImageFileName="front.jpg"><ShortName> Salt &amp; "--" &#233;&#10;</ShortName></Item>`,
		stocked("3", "3"), stocked("4", "4"), stocked("5", "5"),
		`<Item ID="6" Itemcost="2" Shelf="A&amp;B"><x:Extra xmlns:x="urn:x"><Deep a="1">text</Deep></x:Extra></Item>`,
		`<item ID="7"><ShortName>Seven</ShortName></item>`, `<PreloadData><Color Code="RED" Names="Red"/></PreloadData>`,
		`<Item ID="8">oops<RetailStoreItem><RegularPrice>1<b>x</b>2</RegularPrice></RetailStoreItem></Item>`, stocked("9", "9"),
	), files{
		"front.jpg":    every["front.jpg"],
		"Store.xml":    strings.Replace(incremental("Store.xml"), `LevelID="2"`, `LevelID="two"`, 1),
		"Employee.xml": strings.Replace(incremental("Employee.xml"), "<EmployeeType>1", "<EmployeeType>Maybe", 1),
	})
	mend := func(bundle files) files {
		mended := files{}
		for name, content := range bundle {
			mended[name] = faults.Replace(content)
		}
		return mended
	}
	clean := storetest.New(t)
	clean.Import(storetest.Bundle(t, mend(faulty)))

	for name, options := range map[string]dimp.Options{
		"batches of 2": {BatchSize: 2},
		"one batch":    {},
		"by record":    {KeepGoodRecords: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := storetest.New(t)
			s.Options.DataDir, s.Options.BatchSize, s.Options.KeepGoodRecords = t.TempDir(), options.BatchSize, options.KeepGoodRecords
			path := storetest.Bundle(t, faulty)
			result := s.Try(path)

			rejects := storetest.Unzip(t, result.Rejects)
			for _, want := range []string{
				`line 3: REJECTED: ItemCost of Item is "1,5"`, `Itemcost="2" Shelf="A&amp;B"`,
				`<Deep a="1">text</Deep>`, "<item ", "oops", "1<b>x</b>2",
			} {
				if !strings.Contains(rejects["Item.xml"], want) {
					t.Errorf("the rejects lack %s:\n%s", want, rejects["Item.xml"])
				}
			}
			if strings.Contains(rejects["Employee.xml"], "SSN") {
				t.Error("the rejects hold an SSN")
			}
			mended := s.Import(storetest.Write(t, "mended.zip", storetest.Zip(mend(rejects))))
			for _, f := range result.Files {
				if got := mended.File(f.Name).Read; got != f.Rejected+f.RolledBack {
					t.Errorf("%s: the rejects have %d records, want %d", f.Name, got, f.Rejected+f.RolledBack)
				}
			}
			storetest.Same(t, "the tables", clean.Data(), s.Data())
		})
	}
}

func TestRejectsOfTheDatabase(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.DataDir, s.Options.BatchSize, s.Options.KeepGoodRecords = t.TempDir(), 3, true
	s.Exec("alter table store.item add check (item_id <> '2')")
	result := s.Try(storetest.Bundle(t, items(delta, catalogue(1, 4, "1")...)))
	got := storetest.Unzip(t, result.Rejects)["Item.xml"]
	if strings.Count(got, "<Item ") != 1 || !strings.Contains(got, "line 3: REJECTED: the database refused it") {
		t.Error(got)
	}
	if broken := s.Try(storetest.Bundle(t, items(delta, badItem, stocked("5", "1"), "<Item"))); broken.Rejects != "" {
		t.Errorf("a file that failed as a whole has rejects in %s", broken.Rejects)
	}
	if clean := s.Import(storetest.Bundle(t, items(delta, stocked("1", "2")))); clean.Rejects != "" {
		t.Errorf("a clean file has rejects in %s", clean.Rejects)
	}
}
