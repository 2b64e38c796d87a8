// Package transfer moves whole files to and from a folder that is local or on
// an SFTP, FTP or FTPS server.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"
)

// Options name the files that say which servers to trust, and who dimp is.
type Options struct {
	KnownHosts   string // SFTP; empty means ~/.ssh/known_hosts
	IdentityFile string // SFTP; a private key with no passphrase
	CAFile       string // FTPS; empty means the system's authorities
	AllowSHA1    bool   // SFTP; accept the host key algorithm ssh-rsa
	Private      bool   // SFTP; only their owner may read the files that are written
}

// Entry is a file in a Folder.
type Entry struct {
	Name     string
	Size     int64
	Modified time.Time
	// Unusable says why the file cannot be taken. Only ListAll gives such entries.
	Unusable string
}

// LargestZoneError is by how much a remote file's time may be off. An FTP server may give its local time as UTC.
const LargestZoneError = 24 * time.Hour

// Folder is an open folder, for one goroutine at a time. A name may lead into
// a subfolder, with slashes. After a lost connection, open the folder again.
type Folder interface {
	// List gives the regular files by name, except hidden ones and those
	// whose names are unsafe as paths.
	List() ([]Entry, error)
	// ListAll gives those too, and all else but folders.
	ListAll() ([]Entry, error)
	// IsRemote reports whether the files' times are by another machine's clock.
	IsRemote() bool
	// Get copies the whole file or fails.
	Get(name string, to io.Writer) error
	// Put writes under a hidden name and then renames. It fails with
	// fs.ErrExist rather than overwrite.
	Put(name string, write func(io.Writer) error) error
	// Rename creates the subfolder that to is in. It fails with fs.ErrExist
	// rather than overwrite.
	Rename(from, to string) error
	// Remove fails with fs.ErrNotExist if the file is missing.
	Remove(name string) error
	Close() error
}

// Open opens a path, or a file, sftp, ftp or ftps URL. The folder must exist.
// The end of ctx aborts any call in progress.
func Open(ctx context.Context, location string, o Options) (Folder, error) {
	f := &folder{watchdog: newWatchdog(ctx), location: Redact(location)}
	defer f.setWaiting(true)()
	if err := f.connect(location, o); err != nil {
		defer f.abort(fs.ErrClosed) // only after explain, which would give it as the reason
		return nil, f.explain("open", nil, err)
	}
	return f, nil
}

// connect gives the folder the driver for its kind of location.
func (f *folder) connect(location string, o Options) error {
	u, err := parse(location)
	if err != nil {
		return err
	}
	f.password, _ = u.User.Password()
	switch u.Scheme {
	case "file":
		f.driver, err = openLocal(u.Path)
	case "sftp":
		f.driver, err = openSFTP(f.watchdog, u, o)
	case "ftp", "ftps":
		f.driver, err = openFTP(f.watchdog, u, o)
	default:
		err = errors.New("unknown kind of location; use a path, file://, sftp://, ftp:// or ftps://")
	}
	return err
}

func parse(location string) (*url.URL, error) {
	if !strings.Contains(location, "://") {
		return &url.URL{Scheme: "file", Path: location}, nil
	}
	// The parser's errors quote the password. It also takes a password with a
	// bare slash for a port and a path, which would send it to the wrong host.
	u, err := url.Parse(location)
	if err != nil || strings.ContainsAny(location, "?#") || u.Scheme != "file" && hasStrayAt(location) {
		return nil, errors.New("malformed URL; in a user, password or path, write % / ? # @ as %25 %2F %3F %23 %40")
	}
	password, _ := u.User.Password()
	switch {
	case strings.ContainsFunc(u.User.Username()+password+u.Path, unicode.IsControl):
		return nil, errors.New("the URL holds a control character; remove it")
	case u.Scheme == "file" && u.Host != "" && u.Host != "localhost":
		return nil, errors.New("a file URL names no host; write file:///path")
	case u.Scheme != "file" && u.Hostname() == "":
		return nil, fmt.Errorf("no host; write %s://user@host/path", u.Scheme)
	}
	return u, nil
}

// remoteDir gives a URL's path. No path, or /~, is the folder of the login.
func remoteDir(u *url.URL) string {
	if below, ok := strings.CutPrefix(u.Path+"/", "/~/"); ok {
		return path.Join(".", below)
	}
	return path.Clean(u.Path)
}

// Redact gives location with no password, even if it is malformed.
func Redact(location string) string {
	scheme, rest, _ := strings.Cut(location, "://")
	at := strings.LastIndex(rest, "@")
	if at < 0 || strings.HasPrefix(rest, "/") {
		return location
	}
	user, _, _ := strings.Cut(rest[:at], ":")
	return scheme + "://" + user + rest[at:]
}

// hasStrayAt reports whether a URL has an @ after its host.
func hasStrayAt(location string) bool {
	_, rest, _ := strings.Cut(location, "://")
	_, rest, _ = strings.Cut(rest, "/")
	return strings.Contains(rest, "@")
}
