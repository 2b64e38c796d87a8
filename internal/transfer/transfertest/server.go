// Package transfertest runs real OpenSSH and vsftpd servers on loopback until
// a test ends. Each function gives a location, the options that open it, and
// the empty local folder that it serves.
package transfertest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Found at the start, since tests may change folder.
var unpacked = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) && !exists(filepath.Join(dir, "go.mod")) {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, "bin", "servers")
}()

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// serve runs program for each connection, as inetd does, so there is no port
// to race for and no start to wait for. It gives the address.
func serve(t testing.TB, as syscall.SysProcAttr, program string, args ...string) string {
	t.Helper()
	path := filepath.Join("/usr/sbin", program)
	if exists(unpacked + path) {
		path = unpacked + path
	} else if !exists(path) {
		t.Fatalf("%s is missing; run scripts/setup-test", program)
	}
	libraries, _ := filepath.Glob(unpacked + "/usr/lib/*-linux-*")
	older, _ := filepath.Glob(unpacked + "/lib/*-linux-*")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	as.Setpgid = true
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, err := conn.File()
			_ = conn.Close()
			cmd := exec.CommandContext(t.Context(), path, args...)
			cmd.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(append(libraries, older...), ":")}
			cmd.Dir, cmd.SysProcAttr = "/", &as
			cmd.Stdin, cmd.Stdout, cmd.Stderr = socket, socket, t.Output()
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			if err == nil {
				err = cmd.Start()
				_ = socket.Close()
			}
			if err == nil {
				running.Go(func() { _ = cmd.Wait() })
			} else if t.Context().Err() == nil {
				t.Errorf("start %s: %v", program, err)
			}
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

// write gives the path of a new file.
func write(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
