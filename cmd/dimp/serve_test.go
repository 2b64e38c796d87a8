package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// appliance is one store's data directory and settings.
type appliance struct {
	t    *testing.T
	data string
	env  []string
}

func newAppliance(t *testing.T, data, db string, env ...string) *appliance {
	must(t, os.MkdirAll(filepath.Join(data, "inbox"), 0o700))
	return &appliance{t, data, append([]string{
		"DIMP_DATA_DIR=" + data, "DIMP_DB=" + db, "DIMP_LISTEN=127.0.0.1:0",
		"DIMP_IMPORT_SCHEDULE=@every 1s", "DIMP_INBOX_SETTLE=0s", "DIMP_BATCH_SIZE=50",
	}, env...)}
}

func (a *appliance) command(args ...string) *exec.Cmd {
	cmd := exec.Command("dimp", args...)
	cmd.Env = append(os.Environ(), a.env...)
	return cmd
}

func (a *appliance) run(args ...string) string {
	a.t.Helper()
	out, err := a.command(args...).CombinedOutput()
	if err != nil {
		a.t.Fatalf("dimp %v: %v: %s", args, err, out)
	}
	return string(out)
}

func (a *appliance) drop(name, method, records string) string {
	path := filepath.Join(a.data, "inbox", name)
	must(a.t, os.WriteFile(path+".part", storetest.Zip(storetest.Files{"Item.xml": storetest.XML("ItemImport", method, records)}), 0o600))
	must(a.t, os.Rename(path+".part", path))
	return path
}

func (a *appliance) awaitEmptyInbox() {
	a.t.Helper()
	storetest.Await(a.t, "an empty inbox", func() bool { return storetest.Names(filepath.Join(a.data, "inbox")) == "" })
}

// server is a running dimp serve.
type server struct {
	*exec.Cmd
	address string
	mutex   sync.Mutex
	log     strings.Builder
	ended   chan struct{}
}

func (a *appliance) serve() *server { return a.start("serve") }

// start returns once a command listens.
func (a *appliance) start(args ...string) *server {
	s, listening := &server{Cmd: a.command(args...), ended: make(chan struct{})}, make(chan string, 1)
	log, err := s.StderrPipe()
	must(a.t, errors.Join(err, s.Start()))
	go func() {
		defer close(s.ended)
		defer close(listening)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var entry struct{ Msg, Address string }
			if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
				a.t.Errorf("the log is not JSON: %s", lines.Text())
			} else if entry.Msg == "listening" {
				listening <- entry.Address
			}
			s.mutex.Lock()
			s.log.WriteString(lines.Text() + "\n")
			s.mutex.Unlock()
		}
	}()
	a.t.Cleanup(func() {
		if _ = s.stop(syscall.SIGTERM); a.t.Failed() {
			a.t.Log(s.logged())
		}
	})
	s.address = "http://" + <-listening
	return s
}

func (s *server) logged() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}

func (s *server) stop(signal syscall.Signal) error {
	_ = s.Process.Signal(signal) // it may have been stopped already
	<-s.ended
	return s.Wait()
}

func (s *server) get(t *testing.T, path string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.address+path, nil)
	request.Header.Set("Authorization", "Bearer "+testToken)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(body)
}

const testToken = "a-token-for-the-tests"

func TestTwoServersAndAManualImport(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	a := newAppliance(t, t.TempDir(), db.URL)
	first, second := a.serve(), a.serve()
	var manual []*exec.Cmd
	for n := 1; n <= 6; n++ {
		path := a.drop(fmt.Sprint(n, ".zip"), "DeltaIncremental", storetest.Items(100*n, 100*n+199, fmt.Sprint(10+n)))
		copied := filepath.Join(t.TempDir(), filepath.Base(path))
		if os.Link(path, copied) == nil { // unless a server was quicker
			manual = append(manual, a.command("import", copied))
			must(t, manual[len(manual)-1].Start())
		}
	}
	for _, cmd := range manual {
		must(t, cmd.Wait())
	}
	a.awaitEmptyInbox()
	db.Expect("select count(*), count(distinct bundle), min(status), max(status) from dimp.import", "6|6|processed|processed")
	db.Expect("select sum(applied), (select count(*) from dimp.journal_store_item) from dimp.import_file", "1200|500")
	if got := storetest.Names(filepath.Join(a.data, "archive")); got != "1.zip 2.zip 3.zip 4.zip 5.zip 6.zip" {
		t.Errorf("the archive has %s", got)
	}
	must(t, errors.Join(first.stop(syscall.SIGTERM), second.stop(syscall.SIGTERM)))
}

func TestAlarmsAndMetrics(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	heard, calls := map[string]int{}, 0
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		var alarm struct{ Kind string }
		if calls++; calls <= 2 || json.NewDecoder(r.Body).Decode(&alarm) != nil {
			http.Error(w, "not yet", http.StatusBadGateway)
			return
		}
		heard[alarm.Kind]++
	}))
	t.Cleanup(webhook.Close)
	db := storetest.New(t)
	wire := db.Wire(0)
	a := newAppliance(t, t.TempDir(), wire.URL, "DIMP_ALARM_WEBHOOK="+webhook.URL+"/s3cret",
		"DIMP_ALARM_REPEAT=1s", "DIMP_ALARM_SILENCE=3s", "DIMP_ON_ERROR=record", "DIMP_TOKEN="+testToken)
	a.drop("1.zip", "DeltaIncremental", storetest.Items(1, 3, "1")+`<Item ID="bad" ItemCost="x"/>`)
	a.drop("2.zip", "KillAndFill", "<Item")
	a.drop("3.zip", "KillAndFill", "")
	s := a.serve()
	storetest.Await(t, "every alarm", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return heard["partial"] == 1 && heard["failed"] == 1 && heard["held"] >= 2 && heard["silence"] >= 1
	})
	metrics := s.get(t, "/metrics")
	if !strings.Contains(metrics, `dimp_imports{status="held"} 1`) || !strings.Contains(metrics, "dimp_database_up 1") {
		t.Error(metrics)
	}
	if log := s.logged(); strings.Contains(log, "s3cret") || !strings.Contains(log, "dimp approve 3") {
		t.Error(log)
	}

	wire.Cut()
	if got := s.get(t, "/healthz"); !strings.HasPrefix(got, "503") {
		t.Error(got)
	}
	wire.Mend()
	a.drop("4.zip", "KillAndFill", storetest.Items(1, 3, "2"))
	db.Await("select status from dimp.import where id > 2 order by id", "discarded", "processed")
	if got := s.get(t, "/healthz"); !strings.HasPrefix(got, "200") {
		t.Error(got)
	}
}

// smallDisk mounts a file system of its own, and returns its path.
func smallDisk(t *testing.T, size string) string {
	dir, args := t.TempDir(), []string{"--mount"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	const script = `mount -t tmpfs -o "size=$1" dimp "$0" && echo mounted && exec cat`
	holder := exec.Command("unshare", append(args, "sh", "-c", script, dir, size)...)
	hold, _ := holder.StdinPipe()
	said, _ := holder.StdoutPipe()
	must(t, holder.Start())
	t.Cleanup(func() { _, _ = hold.Close(), holder.Wait() })
	if _, err := said.Read(make([]byte, 8)); err != nil {
		t.Skip("this system lets no test mount a file system")
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)
}

// Each disaster strikes a private cluster's server in the middle of a file.
func TestDisasters(t *testing.T) {
	t.Parallel()
	records := storetest.Items(1, 1000, "10") + `<Item ID="bad" ItemCost="x"/>` + storetest.Items(500, 6000, "11")
	outcome := func(a *appliance) string {
		a.awaitEmptyInbox()
		const rows = `select md5(string_agg(s::text, '' order by item_id)), (select count(*) from dimp.journal_store_item)
			from store.store_item s`
		const log = `select i.id, i.status, applied, rejected, rolled_back
			from dimp.import i join dimp.import_file on import_id = i.id`
		return a.run("sql", "--", "-At", "-c", rows, "-c", log) +
			storetest.Names(filepath.Join(a.data, "archive")) +
			storetest.Unzip(a.t, filepath.Join(a.data, "rejects", "rejects_1.zip"))["Item.xml"]
	}
	calm := newAppliance(t, t.TempDir(), storetest.New(t).URL)
	calm.drop("night.zip", "DeltaIncremental", records)
	calm.refuses("1 partial", "jobs", "run", "import")
	want := outcome(calm)

	killPostgres := func(a *appliance) {
		lock, err := os.ReadFile(filepath.Join(a.data, "postgres", "postmaster.pid"))
		pid, _ := strconv.Atoi(strings.SplitN(string(lock), "\n", 2)[0])
		must(a.t, err)
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
		must(a.t, syscall.Kill(pid, syscall.SIGKILL))
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have left by itself
		}
	}
	for name, strike := range map[string]func(*appliance, *server){
		"SIGTERM":               func(a *appliance, s *server) { must(a.t, s.stop(syscall.SIGTERM)); a.serve() },
		"kill -9 of dimp":       func(a *appliance, s *server) { _ = s.stop(syscall.SIGKILL); a.serve() },
		"kill -9 of PostgreSQL": func(a *appliance, _ *server) { killPostgres(a) },
		"a power cut":           func(a *appliance, s *server) { _ = s.stop(syscall.SIGKILL); killPostgres(a); a.serve() },
		"a full disk": func(a *appliance, s *server) {
			ballast, err := os.Create(filepath.Join(a.data, "ballast"))
			must(a.t, err)
			for !strings.Contains(strings.ToLower(s.logged()), "no space left") {
				if _, err := ballast.Write(make([]byte, 1<<20)); err != nil {
					time.Sleep(10 * time.Millisecond)
				}
			}
			must(a.t, errors.Join(ballast.Close(), os.Remove(ballast.Name())))
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := t.TempDir()
			if name == "a full disk" {
				data = smallDisk(t, "120m")
			}
			a := newAppliance(t, data, "")
			// Each batch takes long enough for the disaster to find the file unfinished.
			a.run("sql", "-c", `create function slow() returns trigger language plpgsql as 'begin perform pg_sleep(0.04); return null; end';
				create trigger slow after insert on store.item execute function slow()`)
			s := a.serve()
			a.drop("night.zip", "DeltaIncremental", records)
			const progress = "select (progress ->> 'records')::int > 1100, status from dimp.import"
			storetest.Await(t, "the first batches", func() bool { return a.run("sql", "--", "-Atc", progress) == "t|running\n" })
			strike(a, s)
			if got := outcome(a); got != want {
				t.Errorf("got\n%.300s\nwant\n%.300s", got, want)
			}
		})
	}
}
