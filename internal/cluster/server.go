package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dimp/dimp/internal/files"
)

// server is the cluster's directory and the programs that run on it.
//
// PostgreSQL refuses to run as root, and its own user may not be able to walk
// to a directory under root's home. A socket's path may also have only about a
// hundred bytes. So the programs are given the directory as an open descriptor,
// and know it by the name that /proc has for that.
type server struct {
	dir      *os.File
	programs string
	owner    *syscall.Credential // nil unless dimp runs as root
}

const (
	inheritedDir = "/proc/self/fd/3"
	logName      = "server.log"
)

var serverSettings = []string{
	"listen_addresses=", "port=5432", "unix_socket_directories=" + inheritedDir,
	"search_path=public", // the default would start with schema dimp, the user's namesake
	// A failing statement's detail would copy customers' data into the log.
	"log_error_verbosity=terse",
}

// tuning starts off a new cluster's configuration, which an operator may edit.
const tuning = `
# dimp: a nightly import should not be cut into checkpoints, and autovacuum
# must get its turn in a cluster that runs only while a command does.
shared_buffers = 256MB
max_wal_size = 4GB
autovacuum_naptime = 10s
log_checkpoints = off
`

func openServer(ctx context.Context, path string) (*server, error) {
	version, err := os.ReadFile(filepath.Join(path, "PG_VERSION"))
	if _, missing := os.Stat(path); errors.Is(missing, os.ErrNotExist) {
		return createServer(ctx, path)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a PostgreSQL cluster that this user can open: %w", path, err)
	}
	s := &server{}
	if s.programs, err = findPrograms(strings.TrimSpace(string(version))); err != nil {
		return nil, err
	}
	if s.dir, err = os.Open(path); err != nil {
		return nil, err
	}
	info, err := s.dir.Stat()
	if err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		s.owner = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	return s, err
}

// createServer builds the cluster beside its place, so that a crash leaves
// either a whole one or none.
func createServer(ctx context.Context, path string) (_ *server, err error) {
	s, draft := &server{}, path+".new"
	if s.programs, err = findPrograms(""); err != nil {
		return nil, err
	}
	if s.owner, err = unprivileged(); err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return nil, err
	}
	if s.dir, err = os.Open(draft); err != nil {
		return nil, err
	}
	defer s.dir.Close()
	if s.owner != nil {
		if err := s.dir.Chown(int(s.owner.Uid), int(s.owner.Gid)); err != nil {
			return nil, err
		}
	}
	out, err := s.command(ctx, "initdb", "--username=dimp", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--data-checksums").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("create the private cluster: %w: %s", err, lastLines(out))
	}
	configuration, err := os.OpenFile(filepath.Join(draft, "postgresql.conf"), os.O_APPEND|os.O_WRONLY|os.O_SYNC, 0)
	if err != nil {
		return nil, err
	}
	_, err = configuration.WriteString(tuning)
	if err := errors.Join(err, configuration.Close()); err != nil {
		return nil, err
	}
	if err := files.Rename(draft, path); err != nil {
		return nil, err
	}
	return openServer(ctx, path)
}

func (s *server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.programs, program), append([]string{"-D", inheritedDir}, args...)...)
	cmd.Dir, cmd.ExtraFiles = "/", []*os.File{s.dir}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") || strings.HasPrefix(v, "DIMP_") })
	// In a session of its own, so that Ctrl-C reaches only dimp.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner, Setsid: true}
	return cmd
}

func (s *server) url() string {
	return socketURL(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), s.dir.Fd()))
}

func (s *server) path(name string) string { return filepath.Join(s.dir.Name(), name) }

// start returns once the server takes connections.
func (s *server) start(ctx context.Context) error {
	// A start fails while the processes of a server that has just died are still
	// leaving, so it is tried a few times.
	const attempts = 100
	var exited chan error
	tried := 0
	return poll(ctx, func() (bool, error) {
		conn, err := pgconn.Connect(ctx, s.url())
		if err == nil {
			return true, conn.Close(ctx)
		}
		const cannotConnectNow = "57P03" // it is starting, recovering or stopping
		if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
			if refused.Code == cannotConnectNow {
				return false, nil
			}
			return false, err
		}
		if exited != nil && len(exited) == 0 {
			return false, nil
		}
		if tried++; tried > attempts {
			log, _ := os.ReadFile(s.path(logName))
			return false, fmt.Errorf("the private cluster does not start; %s ends: %s", s.path(logName), lastLines(log))
		}
		exited = make(chan error, 1)
		return false, s.launch(context.WithoutCancel(ctx), exited)
	})
}

func (s *server) launch(ctx context.Context, exited chan<- error) error {
	const longestLog = 8 << 20
	if info, err := os.Stat(s.path(logName)); err == nil && info.Size() > longestLog {
		if err := os.Rename(s.path(logName), s.path(logName+".old")); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(s.path(logName), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if s.owner != nil { // after a crash the server syncs every file here
		if err := log.Chown(int(s.owner.Uid), int(s.owner.Gid)); err != nil {
			return err
		}
	}
	var args []string
	for _, setting := range serverSettings {
		args = append(args, "-c", setting)
	}
	cmd := s.command(ctx, "postgres", args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the private cluster: %w", err)
	}
	go func() { exited <- cmd.Wait() }()
	return nil
}

// stop shuts the server down cleanly, if it is running.
func (s *server) stop() error {
	lock, err := os.ReadFile(s.path("postmaster.pid"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	first, _, _ := strings.Cut(string(lock), "\n")
	pid, _ := strconv.Atoi(first)
	// The file outlives a crash, and its number may be another process's by now.
	ours, err := s.dir.Stat()
	if err != nil {
		return err
	}
	running := func() bool {
		theirs, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid))
		if errors.Is(err, os.ErrPermission) && s.owner != nil { // root in a container may not look
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			_, err := os.Stat(s.path("postmaster.pid"))
			return err == nil && strings.Contains(string(line), inheritedDir)
		}
		return err == nil && os.SameFile(ours, theirs)
	}
	if pid <= 0 || !running() {
		return nil
	}
	if err := syscall.Kill(pid, syscall.SIGINT); err != nil {
		return fmt.Errorf("stop the private cluster: %w", err)
	}
	return poll(context.Background(), func() (bool, error) { return !running(), nil })
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], " ")
}
