package fbdi

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var must, has, glob = linktest.Must, linktest.Has, linktest.Glob

func newLink(t testing.TB) (*Link, *storetest.Store) {
	s := storetest.New(t)
	l := linktest.SetUp(t, s.URL, linktest.WithDefaults(&Link{}))
	l.Source, l.Out = t.TempDir(), t.TempDir()
	return l, s
}

func arrive(t *testing.T, dir, stem string, content []byte) {
	must(t, os.WriteFile(filepath.Join(dir, stem+".zip"), content, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, stem+".trg"), nil, 0o644))
}

func TestSourcesGoOnTheirOwn(t *testing.T) {
	l, s := newLink(t)
	good := example(t, "journal.csv")
	two := storetest.Zip(storetest.Files{"a.csv": good, "b.CSV": strings.ReplaceAll(good, ",77", ",78")})
	arrive(t, l.Source, "bad", storetest.Zip(storetest.Files{"a.csv": good, "b.csv": strings.Replace(good, "USD", "", 1)}))
	arrive(t, l.Source, "cut", two[:100])
	arrive(t, l.Source, "good", two)
	arrive(t, l.Source, "huge", storetest.Zip(storetest.Files{"a.csv": strings.Repeat(good, 10)}))
	arrive(t, l.Source, "many", storetest.Zip(storetest.Files{"a.csv": "", "b.csv": "", "c.csv": ""}))
	arrive(t, l.Source, "repeat", two)
	must(t, os.WriteFile(filepath.Join(l.Source, "early.zip"), two, 0o644))
	l.MaxEntries, l.MaxExpandedSize = 2, 2000
	for _, want := range []string{"1 delivered, 5 failed, 1 waiting", "0 delivered, 5 failed, 1 waiting"} {
		report, err := l.Generate(t.Context())
		must(t, err)
		has(t, report.String(), want)
	}
	s.Expect("select count(*) from fbdi.run", "6")
	has(t, linktest.OpenProblems(s),
		"b.csv, line 2: CURRENCY_CODE is empty", "not a whole zip",
		"fbdi_max_expanded_size", "fbdi_max_entries")
	s.Expect("select message ~ 'run 3 has already delivered it' from dimp.alarm", "t")
	s.Expect("select count(*) from dimp.problem", "4")
	if out, kept := glob(l.Out, "*"), glob(l.Source, "*.zip"); len(out) != 3 || len(kept) != 6 {
		t.Fatalf("delivered %v, kept %v", out, kept)
	}
	const job = "/oracle/apps/ess/financials/generalLedger/programs/common,JournalImportLauncher,GlInterface,#NULL,Spreadsheet,2001,"
	has(t, storetest.Unzip(t, glob(l.Out, "*_2.zip")[0])["GlInterface.properties"], job+"78,N,N,N\n")

	l.OneZip = true
	report, err := l.Resubmit(t.Context(), "good.zip")
	must(t, err)
	files := storetest.Unzip(t, filepath.Join(l.Out, report.Runs[0].Files[0]))
	has(t, files["GlInterface.properties"]+files["GlInterface_2.csv"], job+"77,N,N,N\n"+job+"78,N,N,N\nNEW,")
}

func TestAFailedSourceIsConvertedAgainOnlyAfterAChange(t *testing.T) {
	l, s := newLink(t)
	arrive(t, l.Source, "pay", storetest.Zip(storetest.Files{"a.csv": example(t, "payroll.csv")}))
	generate := func() *Run {
		report, err := l.Generate(t.Context())
		must(t, err)
		return report.Runs[0]
	}
	has(t, generate().Error.Message, "no row names")
	s.Exec(`update fbdi.run set error = '{"message": "as it was stored"}'`)
	has(t, generate().Error.Message, "as it was stored")
	l.Mapping = examples + "payroll.yaml"
	has(t, generate().State, Done)
}

var errCrash = errors.New("crash")

// mortal dies when its steps run out. Each call has one before it and one after it,
// and so there is one on each side of each commit.
type mortal struct {
	transfer.Folder
	steps *int
}

func (m mortal) step(call func() error) error {
	if *m.steps--; *m.steps < 0 {
		return errCrash
	}
	err := call()
	if *m.steps--; *m.steps < 0 {
		return errCrash
	}
	return err
}

func (mortal) Close() error { return nil }

func (m mortal) Get(name string, to io.Writer) error {
	return m.step(func() error { return m.Folder.Get(name, to) })
}

func (m mortal) Put(name string, write func(io.Writer) error) error {
	return m.step(func() error { return m.Folder.Put(name, write) })
}

func (m mortal) Rename(from, to string) error {
	return m.step(func() error { return m.Folder.Rename(from, to) })
}

func TestACrashAtEachStep(t *testing.T) {
	servers := map[string]func(testing.TB) (string, transfer.Options, string){"sftp": transfertest.SFTP, "ftp": transfertest.FTP}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l, _ := newLink(t)
			folders, steps := map[string]transfer.Folder{}, 0
			serve := func() (string, string) {
				location, options, dir := start(t)
				folder, err := transfer.Open(t.Context(), location, options)
				must(t, err)
				t.Cleanup(func() { _ = folder.Close() })
				folders[location] = folder
				return location, dir
			}
			var source, out string
			l.Source, source = serve()
			l.Out, out = serve()
			l.open = func(_ context.Context, location string) (transfer.Folder, error) {
				return mortal{folders[location], &steps}, nil
			}
			for last, crashed := 0, true; crashed; last++ {
				text := strings.ReplaceAll(example(t, "journal.csv"), ",77", fmt.Sprint(",", last))
				arrive(t, source, "day", storetest.Zip(storetest.Files{"a.csv": text, "b.csv": text}))
				taken := 0
				for try, allowed := range []int{last, 1000} {
					steps = allowed
					_, err := l.Generate(t.Context())
					if try == 0 && errors.Is(err, errCrash) {
						err = nil
					} else if try == 0 {
						crashed = false
					}
					must(t, err)
					for _, path := range glob(out, "Gl*") { // as the ERP would
						taken++
						if filepath.Ext(path) == ".zip" && strings.Count(storetest.Unzip(t, path)["GlInterface.csv"], ",END\n") != 2 {
							t.Errorf("step %d: %s is not whole", last, path)
						}
						must(t, os.Remove(path))
					}
				}
				left, archived := append(glob(out, "*"), glob(source, "day*")...), glob(source, "archive/*")
				if taken != 3 || len(left) > 0 || len(archived) != 2*(last+1) || !crashed && last < 20 {
					t.Fatalf("step %d: %d files taken, %v left, %d archived", last, taken, left, len(archived))
				}
			}
		})
	}
}

// BenchmarkSource sends 500 MB of CSV, or 1 MB with -short. Run it with no tests,
// since the peak is the process's.
func BenchmarkSource(b *testing.B) {
	size := 500_000_000
	if testing.Short() {
		size = 1_000_000
	}
	l, _ := newLink(b)
	file, err := os.Create(filepath.Join(l.Source, "big.zip"))
	must(b, err)
	archive := zip.NewWriter(file)
	entry, err := archive.Create("big.csv")
	must(b, err)
	text := bufio.NewWriter(entry)
	header, _, _ := strings.Cut(example(b, "journal.csv"), "\n")
	fmt.Fprintln(text, header)
	for n, written := 0, 0; written < size; n++ {
		const line = "2001,2026/03/%02d,Spreadsheet,Accrual,USD,2026/03/29,01,%03d,%d,%s,%s,Journal %d,Line %d,77\n"
		sum := fmt.Sprintf("%d.%02d", n*7919%100_000+1, n%100)
		count, _ := fmt.Fprintf(text, line+line, n%28+1, n%997, 6000+n%811, sum, "", n, 2*n, n%28+1, n%991, 2000+n%809, "", sum, n, 2*n+1)
		written += count
	}
	must(b, errors.Join(text.Flush(), archive.Close(), file.Close(), os.WriteFile(filepath.Join(l.Source, "big.trg"), nil, 0o644)))
	b.SetBytes(int64(size))
	send := l.Generate
	for b.Loop() {
		report, err := send(b.Context())
		must(b, err)
		if len(report.Runs) != 1 || report.Runs[0].State != Done {
			b.Fatal(report)
		}
		send = func(ctx context.Context) (*Report, error) { return l.Resubmit(ctx, "big.zip") }
	}
	linktest.ReportPeak(b)
}
