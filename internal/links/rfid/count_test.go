package rfid

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has = linktest.Must, linktest.Has

type store struct {
	*storetest.Store
	link *Link
	t    testing.TB
}

func newStore(t testing.TB) store {
	s := storetest.New(t)
	l := linktest.SetUp(t, s.URL, linktest.WithDefaults(New(&bdi.Link{})))
	must(t, l.BDI.SetUp(l.Env))
	return store{s, l, t}
}

// reads gives rows for the tags from one number to another, all of item A.
func reads(action string, location, from, to int) (rows string) {
	for n := from; n <= to; n++ {
		rows += fmt.Sprintf("%q,\"tag%d\",\"A\",%d,1,,\"03-07-2021 0:00\"\n", action, n, location)
	}
	return rows
}

func (s store) try(typ string, contents ...string) (*Run, error) {
	files := bdi.Files{Type: typ}
	for n, content := range contents {
		files.Paths = append(files.Paths, storetest.Write(s.t, fmt.Sprint(n, ".csv"), []byte(content)))
	}
	return s.link.ImportFiles(s.t.Context(), files, false)
}

func (s store) count(status, typ string, contents ...string) *Run {
	s.t.Helper()
	run, err := s.try(typ, contents...)
	if must(s.t, err); run.Status != status {
		s.t.Fatalf("it is %s, want %s: %s %v", run.Status, status, run.Message, run.Errors)
	}
	return run
}

// stock checks the tags that are present by location, and that the adjustments add up to them.
func (s store) stock(want ...string) {
	s.t.Helper()
	s.Expect("select location_id, count(*) from rfid.tag where present group by 1 order by 1", want...)
	s.Expect("select location_id, sum(quantity) from rfid.adjustment group by 1 having sum(quantity) <> 0 order by 1", want...)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestCounts(t *testing.T) {
	s := newStore(t)
	split := []string{
		reads("REPLACE", 1, 1, 4),
		gzipped(reads("", 1, 5, 8)),
		string(storetest.Zip(storetest.Files{"a.csv": reads("replace", 1, 9, 10), "b.csv": reads("REPLACE", 2, 11, 12)})),
	}
	s.count(bdi.Processed, "", split...)
	s.stock("1|10", "2|2")
	s.count(bdi.Processed, bdi.Partial, reads("REPLACE", 1, 12, 13))
	s.stock("1|12", "2|1")
	if !s.count(bdi.Processed, "", split...).Repeat {
		t.Error("the same files are a new count")
	}
	s.count(bdi.Processed, "", reads("DELETE", 1, 9, 11)+reads("DELETE", 1, 99, 99))
	s.stock("1|10", "2|1")
	last := s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 3)+reads("REPLACE", 1, 3, 3))
	s.stock("1|3", "2|1")
	s.Expect(fmt.Sprint("select item_id, location_id, quantity from rfid.adjustment where set_id = ", last.ID), "A|1|-7")
	s.Expect("select count(*) from bdi.ext_rfid_in", "0")
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	s := newStore(t)
	for _, text := range []string{
		"\ufeffCount of March\r\n\r\nREPLACE;3074257bf7194e4000001a85;007;5000;1;3;03/07/2021 00:00;;\r\n;;;;;;\r\n",
		"Title\nLocation Type\tItem ID\tEPC\tlocation_id\tZone\tDate\n1\t007\turn:epc:id:sgtin:0614141.812345.6789\t5000\t3\t2021-03-07\n",
		`"REPLACE", "urn:epc:tag:sgtin-96:3.0614141.812345.6789" , "007",5000,1,3,"03-07-2021 0:00"`,
	} {
		s.count(bdi.Processed, "", text)
		s.Expect("select epc, gtin, item_id, location_id, zone_id, read_at, present from rfid.tag",
			"urn:epc:id:sgtin:0614141.812345.6789|80614141123458|007|5000|3|2021-03-07 00:00:00-06|t")
	}
	s.stock("5000|1")
}

func TestAFileThatIsRefusedChangesNothing(t *testing.T) {
	s := newStore(t)
	packed := gzipped(reads("REPLACE", 1, 1, 9000))
	for want, text := range map[string]string{
		"1.csv, line 3: the action is DELETE":   reads("REPLACE", 1, 1, 2) + reads("DELETE", 1, 3, 3),
		`1.csv, line 1: the action is "UPDATE"`: reads("UPDATE", 1, 1, 2),
		"1.csv, line 2: a quotation mark":       reads("REPLACE", 1, 1, 2)[:57],
		"in the middle of line 2":               reads("REPLACE", 1, 1, 2)[:66],
		"1.csv: it has no rows":                 "",
		"1.csv cannot be read to its end":       packed[:len(packed)-4],
		"expands to more than":                  gzipped(reads("REPLACE", 1, 1, 1) + strings.Repeat(strings.Repeat(" ", 1<<19)+"\n", 40)),
	} {
		_, err := s.try("", reads("REPLACE", 1, 1, 5), text)
		has(t, fmt.Sprint(err), want)
	}
	s.Expect("select (select count(*) from rfid.tag) + (select count(*) from bdi.data_set)", "0")
}

func TestFailedRowsStayAndTheirTagsAreNotLost(t *testing.T) {
	s := newStore(t)
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 30))
	badLocations := strings.ReplaceAll(reads("REPLACE", 1, 11, 25), ",1,1,", ",I,1,")
	run := s.count(bdi.Incomplete, "", reads("REPLACE", 1, 1, 10)+badLocations,
		"REPLACE,1.11111E+21,A,1,1\nREPLACE,tag26,A\nREPLACE,tag27,A,1,1,,03-07-2021,more\n")
	s.stock("1|27")
	has(t, fmt.Sprint(run.Failed, len(run.Errors), run.Errors),
		"18 13 ", `0.csv 11 tag11 A the location_id is "I"`, "spoilt", "03-07-2021,more")
	ids := s.Query("select bdi_seq_id from bdi.ext_rfid_in where source_file = '1.csv' order by 1")

	s.count(bdi.Processed, bdi.Partial, reads("REPLACE", 1, 40, 40))
	s.Exec("update bdi.ext_rfid_in set location_id = '1', item_id = 'B' where location_id = 'I'")
	_, err := s.link.Retry(t.Context(), run.ID, false)
	must(t, err)
	s.stock("1|28")
	s.Expect("select bdi_seq_id from bdi.ext_rfid_in order by 1", ids)
	s.Expect("select item_id, sum(quantity) from rfid.adjustment group by 1 order by 1", "A|13", "B|15")

	s.link.Strict = true
	has(t, fmt.Sprint(s.count(bdi.Incomplete, "", reads("REPLACE", 1, 1, 1)).Errors), "must be an SGTIN-96")
	s.stock("1|28")
}

func TestACountThatLosesTooMuchIsHeld(t *testing.T) {
	s := newStore(t)
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 80), reads("REPLACE", 2, 101, 120))
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 40))
	held := s.count(bdi.Held, "", reads("REPLACE", 1, 1, 19), reads("REPLACE", 2, 101, 101))
	has(t, linktest.OpenProblems(s.Store), "location 1 would lose 21 of its 40 tags")
	s.stock("1|40", "2|1")
	s.count(bdi.Processed, bdi.Partial, reads("REPLACE", 1, 40, 41))
	_, err := s.link.Retry(t.Context(), held.ID, true)
	must(t, err)
	s.stock("1|21", "2|1")

	overtaken := s.count(bdi.Held, "", reads("REPLACE", 1, 1, 1))
	s.count(bdi.Processed, "", reads("REPLACE", 1, 1, 30))
	_, err = s.link.Retry(t.Context(), overtaken.ID, true)
	has(t, fmt.Sprint(err), "is discarded")
	_, err = s.link.Discard(t.Context(), s.count(bdi.Held, "", reads("REPLACE", 1, 2, 2)).ID)
	must(t, err)
	s.stock("1|30", "2|1")
	s.Expect("select count(*) from bdi.ext_rfid_in", "0")
}

func TestAnyHistoryOfCounts(t *testing.T) {
	s := newStore(t)
	rapid.Check(t, func(r *rapid.T) {
		s.Exec("delete from rfid.tag; delete from rfid.adjustment")
		model := map[int]int{} // where each tag is present
		for range 3 {
			kind := rapid.SampledFrom([]string{bdi.Full, bdi.Partial, deleteAction}).Draw(r, "kind")
			seen, rows := rapid.MapOfN(rapid.IntRange(1, 8), rapid.IntRange(1, 3), 1, 6).Draw(r, "reads"), ""
			maps.DeleteFunc(model, func(tag, at int) bool {
				return kind == bdi.Full && slices.Contains(slices.Collect(maps.Values(seen)), at) || kind == deleteAction && seen[tag] == at
			})
			files := bdi.Files{Again: true, Type: map[string]string{bdi.Partial: bdi.Partial}[kind]}
			for tag, at := range seen {
				if rows += reads(map[string]string{deleteAction: deleteAction}[kind], at, tag, tag); kind != deleteAction {
					model[tag] = at
				}
			}
			files.Paths = []string{storetest.Write(r, "a.csv", []byte(rows))}
			_, err := s.link.ImportFiles(t.Context(), files, false)
			must(t, err)
		}
		var want []string
		for _, tag := range slices.Sorted(maps.Keys(model)) {
			want = append(want, fmt.Sprintf("tag%d|%d", tag, model[tag]))
		}
		s.With(r).Expect("select epc, location_id from rfid.tag where present order by 1", want...)
		s.With(r).Expect(`
			select location_id from (
				select location_id, quantity from rfid.adjustment
				union all select location_id, -1 from rfid.tag where present
			) m group by 1 having sum(quantity) <> 0`)
	})
}

// BenchmarkMillion counts a million tags, and then all but one in a hundred of them
// a day later. Run it with no tests, since the peak is the process's.
func BenchmarkMillion(b *testing.B) {
	write := func(day int) string {
		path := filepath.Join(b.TempDir(), "count.csv")
		file, err := os.Create(path)
		must(b, err)
		text := bufio.NewWriter(file)
		for n := range 1_000_000 {
			if tag := n * 7919 % 1_000_000; day == 1 || tag%100 > 0 { // in no order, as a reader meets them
				fmt.Fprintf(text, "\"REPLACE\",\"3034257BF%07X%08X\",\"%d\",5000,1,%d,\"03-0%d-2026 %d:%02d\"\n",
					0x4000000+tag/50<<6, tag, 100000+tag/50, n/20000, day, n/60000, n/1000%60)
			}
		}
		must(b, errors.Join(text.Flush(), file.Close()))
		return path
	}
	first, second := write(1), write(2)
	for b.Loop() {
		s, start := newStore(b), time.Now()
		lap := func(unit string) {
			b.ReportMetric(time.Since(start).Seconds(), unit)
			s.Exec("checkpoint")
			start = time.Now()
		}
		s.Exec(`create table bare (action text, epc text primary key, item_id text,
			location_id bigint, location_type smallint, zone_id bigint, event_date timestamp)`)
		file, err := os.Open(first)
		must(b, err)
		_, err = s.Conn.PgConn().CopyFrom(b.Context(), file, "copy bare from stdin csv")
		must(b, errors.Join(err, file.Close()))
		lap("s/COPY")
		for _, count := range [][2]string{{first, "s/first"}, {second, "s/second"}} {
			_, err := s.link.ImportFiles(b.Context(), bdi.Files{Paths: count[:1]}, false)
			must(b, err)
			lap(count[1])
		}
		s.stock("5000|990000")
	}
	linktest.ReportPeak(b)
}
