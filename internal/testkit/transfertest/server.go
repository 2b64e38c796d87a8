// Package transfertest runs real OpenSSH and vsftpd servers on loopback until
// a test ends. Each function gives a location, the options that open it, and
// the empty local folder that it serves.
package transfertest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// serversDir is where scripts/setup-test unpacks the servers. It is found at the start, since tests may change folder.
var serversDir = func() string {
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

// find gives the unpacked file that matches pattern, else the system's.
func find(t testing.TB, pattern string) string {
	t.Helper()
	for _, root := range []string{serversDir, ""} {
		if found, _ := filepath.Glob(root + pattern); found != nil {
			return found[0]
		}
	}
	t.Fatalf("%s is missing; run scripts/setup-test", pattern)
	return ""
}

const account = "dimp-test"

// Command returns a command for one of the servers that scripts/setup-test unpacks, or for a program at a path.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	as := unprivileged()
	if !filepath.IsAbs(program) {
		program = find(t, "/usr/sbin/"+program)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = "/"
	cmd.Env = environment(t, as.Credential)
	cmd.SysProcAttr = &as
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// environment gives a server a list of users of its own, since the system's
// entry for whoever runs it may be locked or missing.
func environment(t testing.TB, as *syscall.Credential) []string {
	t.Helper()
	if as == nil {
		as = &syscall.Credential{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())}
	}
	libraries, _ := filepath.Glob(serversDir + "/usr/lib/*-linux-*")
	older, _ := filepath.Glob(serversDir + "/lib/*-linux-*")
	return []string{
		"LD_LIBRARY_PATH=" + strings.Join(append(libraries, older...), ":"),
		"LD_PRELOAD=" + find(t, "/usr/lib/*/libnss_wrapper.so"),
		"NSS_WRAPPER_PASSWD=" + writeFile(t, fmt.Appendf(nil, "%s:x:%d:%d::/:/bin/sh\n", account, as.Uid, as.Gid)),
		"NSS_WRAPPER_GROUP=" + writeFile(t, fmt.Appendf(nil, "domain users:x:%d:\n", as.Gid)),
	}
}

// serve runs program for each connection, as inetd does, so there is no port
// to race for and no start to wait for. It gives the address.
func serve(t testing.TB, as syscall.SysProcAttr, program string, args ...string) string {
	t.Helper()
	path := find(t, "/usr/sbin/"+program)
	env := environment(t, as.Credential)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	as.Setpgid = true // so that the end of the test can kill the program's children with it
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			cmd := exec.CommandContext(t.Context(), path, args...)
			cmd.Dir = "/"
			cmd.Env = env
			cmd.SysProcAttr = &as
			cmd.Stderr = t.Output()
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			if err := startOn(conn, cmd); err != nil {
				if t.Context().Err() == nil {
					t.Errorf("start %s: %v", program, err)
				}
				continue
			}
			running.Go(func() { _ = cmd.Wait() })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

// startOn starts a command, and hands a connection over to it as its input and output.
func startOn(conn *net.TCPConn, cmd *exec.Cmd) error {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd.Stdin = socket
	cmd.Stdout = socket
	return cmd.Start()
}

// writeFile gives the path of a new file.
func writeFile(t testing.TB, content []byte) string {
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
