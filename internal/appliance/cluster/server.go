package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	accessName   = "dimp_hba.conf"
	socketPort   = "5432" // names the socket, whichever port tills use
)

var serverSettings = []string{
	"unix_socket_directories=" + inheritedDir, "hba_file=" + inheritedDir + "/" + accessName,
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
	programs, exists, err := ServerPrograms(path)
	if err != nil {
		return nil, err
	}
	if !exists {
		return createServer(ctx, path, programs.Dir)
	}
	dir, err := os.Open(path)
	return &server{dir, programs.Dir, ownerOf(path)}, err
}

// createServer builds the cluster beside its place, so that a crash leaves
// either a whole one or none.
func createServer(ctx context.Context, path, programs string) (*server, error) {
	owner, err := newClusterOwner(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	draft := path + ".new"
	if err := os.RemoveAll(draft); err != nil {
		return nil, err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(draft)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	s := &server{dir: dir, programs: programs, owner: owner}
	if err := s.initialise(ctx); err != nil {
		return nil, err
	}
	if err := files.Rename(draft, path); err != nil {
		return nil, err
	}
	return openServer(ctx, path)
}

// initialise makes a cluster in the server's empty directory.
func (s *server) initialise(ctx context.Context) error {
	if s.owner != nil {
		if err := s.dir.Chown(int(s.owner.Uid), int(s.owner.Gid)); err != nil {
			return err
		}
	}
	initdb := s.command(ctx, "initdb", "--username=dimp", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--data-checksums")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("create the private cluster: %w: %s", err, lastLines(out))
	}
	configuration, err := os.OpenFile(s.path("postgresql.conf"), os.O_APPEND|os.O_WRONLY|os.O_SYNC, 0)
	if err != nil {
		return err
	}
	_, err = configuration.WriteString(tuning)
	return errors.Join(err, configuration.Close())
}

func (s *server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.programs, program), append([]string{"-D", inheritedDir}, args...)...)
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{s.dir}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "PG") || strings.HasPrefix(v, "DIMP_") || strings.HasPrefix(v, "NOTIFY_SOCKET=")
	})
	// In a session of its own, so that Ctrl-C reaches only dimp.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner, Setsid: true}
	return cmd
}

func (s *server) url() string {
	return socketURL(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), s.dir.Fd()))
}

func (s *server) path(name string) string { return filepath.Join(s.dir.Name(), name) }

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], " ")
}
