package cluster

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestAClusterStopsWhileItRecoversFromACrash(t *testing.T) {
	dir := t.TempDir()
	for pause := range 8 {
		c, err := Acquire(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := pgconn.Connect(t.Context(), c.URL())
		if err != nil {
			t.Fatal(err)
		}
		if err := syscall.Kill(int(conn.PID()), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(pause*pause) * time.Millisecond)
		pid := c.server.pid()
		if err := c.Release(); err != nil || workingDirOf(pid) != "" {
			t.Fatalf("after %d ms the server has not stopped: %v", pause*pause, err)
		}
	}
}

// workingDirOf is empty for a process that has ended.
func workingDirOf(pid int) string {
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return dir
}
