package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// sftpDir is the driver for a folder on an SFTP server.
type sftpDir struct {
	client  *sftp.Client
	dir     string
	private bool
}

func openSFTP(w *watchdog, u *url.URL, o Options) (driver, error) {
	secure, err := dialSSH(w, u, o)
	if err != nil {
		return nil, err
	}
	client, err := startSFTP(w, secure)
	if err != nil {
		return nil, fmt.Errorf("start SFTP: %w; check that the server offers it to this user", err)
	}
	dir := remoteDir(u)
	return sftpDir{client, dir, o.Private}, checkDir(client.Stat(dir))
}

func dialSSH(w *watchdog, u *url.URL, o Options) (*ssh.Client, error) {
	server := hostAndPort(u, "22")
	config, err := clientConfig(o.KnownHosts, server)
	if err != nil {
		return nil, err
	}
	if o.AllowSHA1 {
		config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSA)
	}
	config.User = u.User.Username()
	if config.User == "" {
		return nil, errors.New("no user; write sftp://user@host/path")
	}
	login, err := newSSHLogin(u, o.IdentityFile)
	if err != nil {
		return nil, err
	}
	config.Auth = login.methods
	config.AuthCallback = login.observe
	c, err := w.dial(server)
	if err != nil {
		return nil, err
	}
	// SSH gets the bare connection, since it keeps chatting while the SFTP server
	// behind it hangs. Progress is measured inside the session instead.
	secure, channels, requests, err := ssh.NewClientConn(c.Conn, server, config)
	mismatch, isMismatch := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	if isMismatch && slices.Contains(mismatch.RequestedAlgorithms, ssh.KeyAlgoRSA) {
		return nil, errors.New("the server signs only with ssh-rsa, which uses SHA-1; have it upgraded, or set sftp_allow_ssh_rsa")
	}
	if err != nil {
		return nil, login.explain(err)
	}
	return ssh.NewClient(secure, channels, requests), nil
}

func startSFTP(w *watchdog, client *ssh.Client) (*sftp.Client, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	requests, err := session.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := session.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := session.RequestSubsystem("sftp"); err != nil {
		return nil, err
	}
	// A failed concurrent write may leave holes, but only in a draft.
	return sftp.NewClientPipe(progressReader{answers, w}, requests, sftp.UseConcurrentWrites(true))
}

// progressReader is a stream whose traffic counts as progress.
type progressReader struct {
	from     io.Reader
	watchdog *watchdog
}

func (r progressReader) Read(p []byte) (int, error) {
	defer r.watchdog.progress()
	return r.from.Read(p)
}

func (s sftpDir) path(name string) string { return path.Join(s.dir, name) }

func (s sftpDir) list() ([]Entry, error) {
	infos, err := s.client.ReadDir(s.dir)
	return entriesOf(infos), err
}

func (s sftpDir) size(name string) (int64, error) { return sizeOf(s.client.Stat(s.path(name))) }

func (s sftpDir) read(name string, to io.Writer) error {
	file, err := s.client.Open(s.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteTo(to)
	return err
}

func (s sftpDir) create(name string, write func(io.Writer) error) error {
	file, err := s.client.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if s.private {
		_ = file.Chmod(0o600) // a server with no such rights, as in front of a cloud's storage, may refuse
	}
	err = write(file)
	syncVersion, _ := s.client.HasExtension("fsync@openssh.com")
	if err == nil && syncVersion == "1" {
		err = file.Sync()
	}
	closeErr := file.Close()
	return cmp.Or(err, closeErr)
}

func (s sftpDir) makeDir(name string) error    { return s.client.MkdirAll(s.path(name)) }
func (s sftpDir) rename(from, to string) error { return s.client.Rename(s.path(from), s.path(to)) }
func (s sftpDir) remove(name string) error     { return s.client.Remove(s.path(name)) }
func (s sftpDir) quit()                        { _ = s.client.Close() }
