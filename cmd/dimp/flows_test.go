package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// pause keeps a statement on a table waiting once it has done its work, until resume is called.
func pause(s *storetest.Store, event, table, when string) (reached, resume func()) {
	s.Exec(fmt.Sprintf(`
		create or replace function pause() returns trigger language plpgsql
			as 'begin perform pg_advisory_xact_lock_shared(7); return null; end';
		create trigger pause after %s on %s for each row when (%s) execute function public.pause()`, event, table, when))
	s.Exec("select pg_advisory_lock(7)")
	const waiting = ` from pg_locks
		where not granted and objid = 7 and database = (select oid from pg_database where datname = current_database())`
	return func() { s.Await("select count(*) > 0"+waiting, "t") }, func() {
		s.Exec("select pg_terminate_backend(pid, 5000)" + waiting) // as PostgreSQL would, once it saw that its client is gone
		s.Exec("select pg_advisory_unlock(7)")
		s.Exec("drop trigger pause on " + table)
	}
}

func TestAFlowSurvivesTheDeathOfEitherSideAtEachStage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../examples/bdi")))
	// It only adds, so that a set that is imported twice would show.
	const importSQL = "insert into got select supplier_id from supplier_in"
	must(t, os.WriteFile(filepath.Join(dir, "modules/Supplier_Fnd/import.sql"), []byte(importSQL), 0o600))
	address, dbs := freeAddress(t), [2]*storetest.Store{storetest.New(t), storetest.New(t)}
	common := []string{"DIMP_BDI_DIR=" + dir, "DIMP_IMPORT_SCHEDULE=off"}
	sides := [2]*appliance{
		newAppliance(t, t.TempDir(), dbs[0].URL,
			append(common, "DIMP_APPS_IN_SCOPE=sim", "DIMP_BDI_RECEIVERS=SIM=http://:secret@"+address, "DIMP_TOKEN="+testToken)...),
		newAppliance(t, t.TempDir(), dbs[1].URL, append(common, "DIMP_LISTEN="+address, "DIMP_BDI_TOKEN=secret")...),
	}
	dbs[0].Exec(`
		create table supplier as
		select n as supplier_id, repeat(md5(n::text), 30) as name, current_date as since from generate_series(1, 3000) n`)
	dbs[1].Exec("create table got (id integer)")
	servers := [2]*server{sides[0].serve(), sides[1].serve()}
	const sender, receiver = 0, 1
	for _, stage := range []struct {
		side               int
		event, table, when string
	}{
		{sender, "insert", "bdi.delivery", "true"},
		{sender, "insert", "bdi.activity_event", "new.activity = 'extract' and new.status = 'ACTIVITY_COMPLETED'"},
		{receiver, "insert", "bdi.block", "new.number = 1"},
		{receiver, "delete", "bdi.transmission", "true"},
		{sender, "update", "bdi.delivery", "true"},
		{receiver, "insert", "got", "new.id = 1500"},
		{sender, "insert", "bdi.activity_event", "new.activity = 'import' and new.status = 'ACTIVITY_COMPLETED'"},
	} {
		for victim := range sides {
			reached, resume := pause(dbs[stage.side], stage.event, stage.table, stage.when)
			start := sides[sender].command("flows", "start", "Suppliers")
			must(t, start.Start())
			reached()
			_ = start.Process.Kill() // it only waits
			_ = start.Wait()
			_ = servers[victim].stop(syscall.SIGKILL)
			resume()
			servers[victim] = sides[victim].serve()
			const latest = "select status from bdi.execution order by id desc limit 1"
			const running = "select from dimp.job_run where job = 'Suppliers' and status = 'running'"
			dbs[sender].Await("select ("+latest+") <> 'PROCESS_STARTED' and not exists ("+running+")", "t")
			if dbs[sender].Query(latest) != "PROCESS_COMPLETED" {
				sides[sender].run("flows", "restart", "Suppliers")
			}
			if dbs[receiver].Expect("select count(*), count(distinct id) from got", "3000|3000"); t.Failed() {
				t.Fatalf("that was with side %d killed at %v", victim, stage)
			}
			dbs[receiver].Exec("delete from got")
		}
	}
	dbs[sender].Expect("select status, count(*) from bdi.data_set group by 1", "sent|14")
}
