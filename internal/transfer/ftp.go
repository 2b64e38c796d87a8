package transfer

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/textproto"
	"net/url"
	"path"
	"strings"

	"github.com/jlaffaye/ftp"
)

// ftpDir works in the server's current folder.
type ftpDir struct{ server *ftp.ServerConn }

func openFTP(w *watchdog, u *url.URL, o Options) (driver, error) {
	options, err := dialOptions(w, u, o)
	if err != nil {
		return nil, err
	}
	server, err := ftp.Dial(hostAndPort(u, "21"), options...)
	if replyCode(err) >= 500 && u.Scheme == "ftps" {
		return nil, fmt.Errorf("the server refuses TLS or this client; have it allow them, or use sftp://: %w", err)
	}
	if err != nil {
		return nil, explainUntrusted(err)
	}
	if err := logIn(server, u.User); err != nil {
		return nil, err
	}
	if dir := remoteDir(u); dir != "." {
		err = server.ChangeDir(dir)
	}
	if replyCode(err) == ftp.StatusFileUnavailable {
		return nil, fmt.Errorf("%w, or let this user in: %w", noFolderError{}, err)
	}
	return ftpDir{server}, err
}

func dialOptions(w *watchdog, u *url.URL, o Options) ([]ftp.DialOption, error) {
	if u.Scheme == "ftps" {
		return ftpsOptions(w, u, o.CAFile)
	}
	dial := func(_, address string) (net.Conn, error) { return w.dial(address) }
	return []ftp.DialOption{ftp.DialWithDialFunc(dial)}, nil
}

func logIn(server *ftp.ServerConn, user *url.Userinfo) error {
	name := user.Username()
	if name == "" {
		name = "anonymous"
	}
	password, _ := user.Password()
	err := server.Login(name, password)
	if err == nil {
		return nil
	}
	// With explicit TLS the handshake happens only now, so the login may not be at fault.
	_, lost := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if lost || untrusted {
		return explainUntrusted(err)
	}
	return fmt.Errorf("login refused; check the user, the password and whether the server wants ftps://: %w", err)
}

// replyCode gives the code with which the server refused, or 0.
func replyCode(err error) int {
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// literalPath keeps a server from reading a name's start as ~user, an option or,
// in MDTM, a time to set.
func literalPath(name string) string { return "./" + name }

func (f ftpDir) list() (entries []Entry, err error) {
	found, err := f.server.List("")
	if err != nil {
		return nil, err
	}
	if !f.server.IsTimePreciseInList() {
		found, err = f.addUnparsed(found)
		if err != nil {
			return nil, err
		}
	}
	for _, e := range found {
		entry := Entry{Name: e.Name, Size: int64(e.Size), Modified: e.Time}
		switch {
		case e.Type == ftp.EntryTypeFolder:
			continue
		case e.Type != ftp.EntryTypeFile:
			entry.Unusable = noFile
		case isPlainName(e.Name) && !f.server.IsTimePreciseInList() && f.server.IsGetTimeSupported():
			// LIST gives minutes at best.
			exact, err := f.server.GetTime(literalPath(e.Name))
			switch {
			case err == nil:
				entry.Modified = exact
			case replyCode(err) != ftp.StatusFileUnavailable:
				return nil, err
			case strings.Contains(e.Name, "?"): // which stands for a character that the server does not show
				entry.Unusable = badName
			default: // it has gone
				continue
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// addUnparsed adds the files whose lines of LIST the library has dropped, as it does if a group's name has a space.
func (f ftpDir) addUnparsed(found []*ftp.Entry) ([]*ftp.Entry, error) {
	names, err := f.server.NameList("")
	if err != nil && replyCode(err) == 0 { // some servers refuse to list an empty folder
		return nil, err
	}
	isFound := map[string]bool{}
	for _, e := range found {
		isFound[e.Name] = true
	}
	for _, name := range names {
		name = strings.TrimPrefix(name, "./")
		if isFound[name] {
			continue
		}
		var size int64
		if isPlainName(name) && !strings.Contains(name, "?") {
			size, err = f.size(name)
			if errors.Is(err, fs.ErrNotExist) { // it is a folder, or has gone
				continue
			}
			if err != nil {
				return nil, err
			}
		}
		found = append(found, &ftp.Entry{Name: name, Type: ftp.EntryTypeFile, Size: uint64(size)})
	}
	return found, nil
}

func (f ftpDir) size(name string) (int64, error) {
	size, err := f.server.FileSize(literalPath(name))
	if replyCode(err) == ftp.StatusFileUnavailable {
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return size, err
}

func (f ftpDir) read(name string, to io.Writer) error {
	data, err := f.server.Retr(literalPath(name))
	if err != nil {
		return err
	}
	_, copyErr := io.Copy(to, data)
	closeErr := data.Close() // reads the server's last reply, so it is needed after a failure too
	return cmp.Or(copyErr, closeErr)
}

func (f ftpDir) create(name string, write func(io.Writer) error) error {
	from, to := io.Pipe()
	stored := make(chan error, 1)
	go func() {
		err := f.server.Stor(literalPath(name), from)
		from.CloseWithError(err)
		stored <- err
	}()
	err := write(to)
	_ = to.Close() // in good order even after an error, so that the session lives on
	storeErr := <-stored
	return cmp.Or(err, storeErr)
}

// makeDir ignores a refusal, which may only mean that the folder exists. If not, the next command fails.
func (f ftpDir) makeDir(name string) error {
	if parent := path.Dir(name); parent != "." {
		if err := f.makeDir(parent); err != nil {
			return err
		}
	}
	if err := f.server.MakeDir(literalPath(name)); replyCode(err) == 0 {
		return err
	}
	return nil
}

func (f ftpDir) rename(from, to string) error {
	return f.server.Rename(literalPath(from), literalPath(to))
}
func (f ftpDir) remove(name string) error { return f.server.Delete(literalPath(name)) }
func (f ftpDir) quit()                    { _ = f.server.Quit() }
