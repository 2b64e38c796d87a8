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
	"strings"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

type sftpDir struct {
	client *sftp.Client
	dir    string
}

func openSFTP(l *line, u *url.URL, o Options) (driver, error) {
	server := address(u, "22")
	config, err := trust(o.KnownHosts, server)
	if err != nil {
		return nil, err
	}
	if config.User = u.User.Username(); config.User == "" {
		return nil, errors.New("no user; write sftp://user@host/path")
	}
	if config.Auth, err = credentials(u, o.IdentityFile); err != nil {
		return nil, err
	}
	c, err := l.dial(server)
	if err != nil {
		return nil, err
	}
	// Progress is measured inside the session, since SSH keeps chatting while
	// the SFTP server behind it hangs.
	secure, channels, requests, err := ssh.NewClientConn(c.Conn, server, config)
	if err != nil {
		if strings.Contains(err.Error(), "unable to authenticate") { // it has no type
			err = fmt.Errorf("login refused; check the user, and the password or sftp_identity: %w", err)
		}
		return nil, err
	}
	client, err := startSFTP(l, ssh.NewClient(secure, channels, requests))
	if err != nil {
		return nil, fmt.Errorf("start SFTP: %w; check that the server offers it to this user", err)
	}
	dir := remoteDir(u)
	return sftpDir{client, dir}, checkDir(client.Stat(dir))
}

func credentials(u *url.URL, identityFile string) (methods []ssh.AuthMethod, err error) {
	if identityFile != "" {
		var key ssh.Signer
		text, err := os.ReadFile(identityFile)
		if err == nil {
			key, err = ssh.ParsePrivateKey(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; sftp_identity must name a private key with no passphrase", err)
		}
		methods = append(methods, ssh.PublicKeys(key))
	}
	if password, ok := u.User.Password(); ok {
		methods = append(methods, ssh.Password(password),
			ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{password}, len(questions)), nil
			}))
	}
	return methods, nil
}

func startSFTP(l *line, client *ssh.Client) (*sftp.Client, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	requests, inErr := session.StdinPipe()
	answers, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.RequestSubsystem("sftp")); err != nil {
		return nil, err
	}
	// A failed concurrent write may leave holes, but only in a draft.
	return sftp.NewClientPipe(watched{answers, l}, requests, sftp.UseConcurrentWrites(true))
}

// watched is a stream whose traffic counts as progress.
type watched struct {
	from io.Reader
	line *line
}

func (w watched) Read(p []byte) (int, error) {
	defer w.line.progress()
	return w.from.Read(p)
}

func (s sftpDir) path(name string) string { return path.Join(s.dir, name) }

func (s sftpDir) list() ([]Entry, error) {
	infos, err := s.client.ReadDir(s.dir)
	return regular(infos), err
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
	err = write(file)
	if version, _ := s.client.HasExtension("fsync@openssh.com"); err == nil && version == "1" {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func (s sftpDir) makeDir(name string) error    { return s.client.MkdirAll(s.path(name)) }
func (s sftpDir) rename(from, to string) error { return s.client.Rename(s.path(from), s.path(to)) }
func (s sftpDir) remove(name string) error     { return s.client.Remove(s.path(name)) }
func (s sftpDir) leave()                       { _ = s.client.Close() }
