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

	"github.com/jlaffaye/ftp"
)

// ftpDir works in the server's current folder.
type ftpDir struct{ server *ftp.ServerConn }

func openFTP(l *line, u *url.URL, o Options) (driver, error) {
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) { return l.dial(address) })}
	if u.Scheme == "ftps" {
		var err error
		if options, err = ftpsOptions(l, u, o.CAFile); err != nil {
			return nil, err
		}
	}
	server, err := ftp.Dial(address(u, "21"), options...)
	if reply(err) >= 500 && u.Scheme == "ftps" {
		return nil, fmt.Errorf("the server refuses TLS or this client; have it allow them, or use sftp://: %w", err)
	} else if err != nil {
		return nil, untrusted(err)
	}
	password, _ := u.User.Password()
	if err := server.Login(cmp.Or(u.User.Username(), "anonymous"), password); err != nil {
		_, lost := errors.AsType[net.Error](err)
		if _, distrust := errors.AsType[*tls.CertificateVerificationError](err); lost || distrust {
			return nil, untrusted(err)
		}
		return nil, fmt.Errorf("login refused; check the user, the password and whether the server wants ftps://: %w", err)
	}
	if dir := remoteDir(u); dir != "." {
		if err = server.ChangeDir(dir); reply(err) == ftp.StatusFileUnavailable {
			err = fmt.Errorf("%w, or let this user in: %w", noFolderError{}, err)
		}
	}
	return ftpDir{server}, err
}

// reply gives the code with which the server refused, or 0.
func reply(err error) int {
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// literal keeps a server from reading a name's start as ~user, an option or,
// in MDTM, a time to set.
func literal(name string) string { return "./" + name }

func (f ftpDir) list() (entries []Entry, err error) {
	found, err := f.server.List("")
	if err != nil {
		return nil, err
	}
	for _, e := range found {
		if e.Type != ftp.EntryTypeFile || !listable(e.Name) {
			continue
		}
		// LIST gives minutes at best, in an unknown zone.
		if !f.server.IsTimePreciseInList() && f.server.IsGetTimeSupported() {
			e.Time, err = f.server.GetTime(literal(e.Name))
			if reply(err) == ftp.StatusFileUnavailable { // gone, or listed with ? for a control character
				continue
			} else if err != nil {
				return nil, err
			}
		}
		entries = append(entries, Entry{e.Name, int64(e.Size), e.Time})
	}
	return entries, nil
}

func (f ftpDir) size(name string) (int64, error) {
	size, err := f.server.FileSize(literal(name))
	if reply(err) == ftp.StatusFileUnavailable {
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return size, err
}

func (f ftpDir) read(name string, to io.Writer) error {
	data, err := f.server.Retr(literal(name))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, data)
	return cmp.Or(err, data.Close()) // which reads the server's verdict
}

func (f ftpDir) create(name string, write func(io.Writer) error) error {
	from, to := io.Pipe()
	stored := make(chan error, 1)
	go func() {
		err := f.server.Stor(literal(name), from)
		from.CloseWithError(err)
		stored <- err
	}()
	err := write(to)
	_ = to.Close() // in good order even after an error, so that the session lives on
	return cmp.Or(err, <-stored)
}

// A refusal may only mean that the folder exists. If not, the next command fails.
func (f ftpDir) makeDir(name string) error {
	if parent := path.Dir(name); parent != "." {
		if err := f.makeDir(parent); err != nil {
			return err
		}
	}
	if err := f.server.MakeDir(literal(name)); reply(err) == 0 {
		return err
	}
	return nil
}

func (f ftpDir) rename(from, to string) error { return f.server.Rename(literal(from), literal(to)) }
func (f ftpDir) remove(name string) error     { return f.server.Delete(literal(name)) }
func (f ftpDir) leave()                       { _ = f.server.Quit() }
