package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ready reports whether the server takes connections.
func (s *server) ready(ctx context.Context) (bool, error) {
	conn, err := pgconn.Connect(ctx, s.url()+"&connect_timeout=10")
	if err == nil {
		return true, conn.Close(ctx)
	}
	const operatorIntervention = "57" // it is starting, recovering or stopping
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && !strings.HasPrefix(refused.Code, operatorIntervention) {
		return false, err
	}
	return false, nil
}

// start returns once the server takes connections. If it has to be launched, it
// also listens on address, provided that is free.
func (s *server) start(ctx context.Context, address string) error {
	// A start fails while the processes of a server that has just died are still
	// leaving, so it is tried a few times.
	const attempts = 100
	var exited chan error
	tried := 0
	return poll(ctx, func() (bool, error) {
		if ready, err := s.ready(ctx); ready || err != nil {
			return ready, err
		}
		launchedAndAlive := exited != nil && len(exited) == 0
		if launchedAndAlive || s.pid() != 0 && s.hasSocket() { // it is still starting
			return false, nil
		}
		tried++
		if tried > attempts {
			return false, fmt.Errorf("the private cluster does not start; %s", s.logEnding())
		}
		exited = make(chan error, 1)
		return false, s.launch(context.WithoutCancel(ctx), address, exited)
	})
}

func (s *server) hasSocket() bool {
	_, err := os.Stat(s.socket(socketPort))
	return err == nil
}

func (s *server) socket(port string) string { return s.path(".s.PGSQL." + port) }

// launch starts the server's process. When that ends, it tells exited.
func (s *server) launch(ctx context.Context, address string, exited chan<- error) error {
	log, err := s.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	host, port := "", socketPort
	var tlsSettings []string
	if address != "" && checkListen(address) == nil {
		host, port, _ = net.SplitHostPort(address)
		tlsSettings, err = s.tlsSettings()
		if err != nil {
			return fmt.Errorf("start the private cluster: %w", err)
		}
	}
	if err := s.writeAccess(len(tlsSettings) > 0); err != nil {
		return fmt.Errorf("start the private cluster: %w", err)
	}
	if err := s.linkSocket(port); err != nil {
		return fmt.Errorf("start the private cluster: %w", err)
	}
	args := []string{"-c", "listen_addresses=" + host, "-c", "port=" + port}
	for _, setting := range slices.Concat(serverSettings, tlsSettings) {
		args = append(args, "-c", setting)
	}
	cmd := s.command(ctx, "postgres", args...)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the private cluster: %w", err)
	}
	go func() { exited <- cmd.Wait() }()
	return nil
}

// openLog opens the server's log, after it has set a long one aside.
func (s *server) openLog() (*os.File, error) {
	const longestLog = 8 << 20
	if info, err := os.Stat(s.path(logName)); err == nil && info.Size() > longestLog {
		if err := os.Rename(s.path(logName), s.path(logName+".old")); err != nil {
			return nil, err
		}
	}
	// The server's user must own it, since after a crash the server syncs every file in its directory.
	return openFor(s.owner, s.path(logName), os.O_APPEND|os.O_WRONLY)
}

// linkSocket keeps URLs valid: PostgreSQL names its socket after the TCP port.
// On the socket's own port, it replaces the link by itself.
func (s *server) linkSocket(port string) error {
	if port == socketPort {
		return nil
	}
	_ = os.Remove(s.socket(socketPort)) // if it is in the way, Symlink says so
	return os.Symlink(".s.PGSQL."+port, s.socket(socketPort))
}

// checkListen returns why nothing can listen on an address now, if that is so.
func checkListen(address string) error {
	listener, err := net.Listen("tcp", strings.TrimPrefix(address, "*"))
	if err != nil {
		return err
	}
	return listener.Close()
}

// Lines of postmaster.pid, from 0.
const pidLine, portLine, hostLine = 0, 3, 5

// pidFile returns the lines of postmaster.pid, with empty ones for those that are missing.
func (s *server) pidFile() []string {
	content, _ := os.ReadFile(s.path("postmaster.pid")) // there is none while it is stopped
	return append(strings.Split(string(content), "\n"), make([]string, hostLine)...)
}

// address returns where a running server listens, or "" if only on its socket.
func (s *server) address() string {
	if lines := s.pidFile(); lines[hostLine] != "" {
		return net.JoinHostPort(lines[hostLine], lines[portLine])
	}
	return ""
}

// pid returns the server's process, or 0 if it is not running.
func (s *server) pid() int {
	if pid, _ := strconv.Atoi(s.pidFile()[pidLine]); pid > 0 && s.isServer(pid) {
		return pid
	}
	return 0
}

// isServer reports whether a process is this cluster's server, which works in the cluster's directory.
// postmaster.pid outlives a crash, and the number in it may be another process's by now.
func (s *server) isServer(pid int) bool {
	workingDir, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
	if errors.Is(err, os.ErrPermission) && s.owner != nil { // root in a container may not look
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return s.pidFile()[pidLine] != "" && strings.Contains(string(line), inheritedDir)
	}
	clusterDir, _ := s.dir.Stat()
	return err == nil && os.SameFile(clusterDir, workingDir)
}

// stopStep is a signal, and how long the server has to obey it.
type stopStep struct {
	signal   syscall.Signal
	patience time.Duration
}

// stopSteps get harsher. None loses a commit: after the last two, the next start recovers from the log.
var stopSteps = []stopStep{{syscall.SIGINT, 30 * time.Second}, {syscall.SIGQUIT, 10 * time.Second}, {syscall.SIGKILL, 10 * time.Second}}

// stop shuts the server down, if it is running.
func (s *server) stop() error {
	pid := s.pid()
	if pid == 0 {
		return nil
	}
	steps := stopSteps
	// A server that is recovering from a crash may take SIGINT and then never stop.
	if ready, err := s.ready(context.Background()); !ready && err == nil {
		steps = steps[1:]
	}
	for _, step := range steps {
		if err := syscall.Kill(pid, step.signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("stop the private cluster: %w", err)
		}
		if s.endsWithin(pid, step.patience) {
			return nil
		}
	}
	return fmt.Errorf("the private cluster's process %d does not end, even when killed; check the disk", pid)
}

func (s *server) endsWithin(pid int, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return poll(ctx, func() (bool, error) { return !s.isServer(pid), nil }) == nil
}

func (s *server) logEnding() string {
	log, _ := os.ReadFile(s.path(logName))
	return fmt.Sprintf("%s ends: %s", s.path(logName), lastLines(log))
}
