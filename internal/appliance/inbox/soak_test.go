package inbox

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// BenchmarkSoak puts b.N good and bad bundles through one process, and reports
// what it holds after each quarter. Run it with -benchtime 2000x.
func BenchmarkSoak(b *testing.B) {
	s, every := newStore(b), storetest.EveryField()
	for n := 1; b.Loop(); n++ {
		price := fmt.Sprint(10 + n%7)
		s.send(fmt.Sprintf("%d.zip", n), [...]storetest.Files{
			every,
			items(delta, storetest.Items(1, 60, price)),
			items(delta, storetest.Items(1, 60, price+".5")+`<Item ID="bad" ItemCost="x" Shelf="1"/>`),
			items(fill, storetest.Items(1, 60, price)+"<Item"),
			{"Item.xml": `<!DOCTYPE ItemImport><ItemImport/>`, "Pricing.xml": "\xff\xfe<"},
			{"META-INF/MANIFEST.MF": "File1: Missing.xml[]", "Item.xml": ""},
			items(fill, ""),
			items(fill, storetest.Items(1, 60, price)),
		}[n%8])
		if s.run(); n%500 == 0 {
			status, _ := os.ReadFile("/proc/self/statm")
			pages, _ := strconv.Atoi(strings.Fields(string(status))[1])
			files, _ := os.ReadDir("/proc/self/fd")
			b.Logf("after %d: %d MB resident, %d open files; temporary tables, kB of catalogue: %s",
				n, pages*os.Getpagesize()>>20, len(files),
				s.Query(`select count(*) filter (where relpersistence = 't'),
					sum(pg_total_relation_size(oid))
						filter (where relnamespace = 'pg_catalog'::regnamespace and relkind = 'r') / 1024 from pg_class`))
		}
	}
	b.Log(strings.ReplaceAll(s.Query("select status, count(*) from dimp.import group by 1 order by 1"), "\n", " "))
}
