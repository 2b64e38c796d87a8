package transfer_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/dimp/dimp/internal/testkit/transfertest"
	"github.com/dimp/dimp/internal/transfer"
)

const secret = "s3cret"

func refused(t *testing.T, location string, o transfer.Options, words ...string) error {
	t.Helper()
	_, err := transfer.Open(t.Context(), location, o)
	if err == nil || strings.Contains(err.Error(), secret) {
		t.Fatalf("got %v, want an error without the password", err)
	}
	for _, want := range words {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q lacks %q", err, want)
		}
	}
	return err
}

// listen gives the address of a server that takes one connection.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	is(t, err, nil)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
			<-t.Context().Done()
		}
	}()
	return listener.Addr().String()
}

// know gives a known_hosts file that has key for address.
func know(t *testing.T, key ssh.Signer, address string) string {
	path := filepath.Join(t.TempDir(), "known_hosts")
	is(t, os.WriteFile(path, []byte(knownhosts.Line([]string{address}, key.PublicKey())), 0o600), nil)
	return path
}

func hostKey(t *testing.T) ssh.Signer {
	_, private, _ := ed25519.GenerateKey(nil)
	key, err := ssh.NewSignerFromKey(private)
	is(t, err, nil)
	return key
}

func TestSFTPRefusals(t *testing.T) {
	location, o, _ := transfertest.SFTP(t)
	u, _ := url.Parse(location)
	t.Setenv("HOME", t.TempDir())
	_ = refused(t, location, transfer.Options{}, "unknown host key", "SHA256:", "ssh-keyscan", ".ssh/known_hosts")
	_ = refused(t, location, transfer.Options{KnownHosts: know(t, hostKey(t), u.Host)}, "has changed", "ssh-keygen")
	_ = refused(t, location, transfer.Options{KnownHosts: o.KnownHosts}, "login refused", "sftp_identity")
	_ = refused(t, location, transfer.Options{KnownHosts: o.KnownHosts, IdentityFile: o.KnownHosts}, "must name a private key")
}

// OpenSSH checks passwords only for system users.
func TestSFTPSendsThePassword(t *testing.T) {
	key, sent := hostKey(t), make(chan string, 1)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		sent <- string(password)
		return nil, errors.New("refused")
	}}
	config.AddHostKey(key)
	address := listen(t, func(conn net.Conn) { _, _, _, _ = ssh.NewServerConn(conn, config) })
	_ = refused(t, "sftp://store:"+secret+"%2F@"+address, transfer.Options{KnownHosts: know(t, key, address)}, "login refused")
	equal(t, <-sent, secret+"/")
}

func TestConnectionLostDuringLoginIsNoRefusal(t *testing.T) {
	key := hostKey(t)
	address := listen(t, func(conn net.Conn) {
		config := &ssh.ServerConfig{PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
			_ = conn.Close()
			return nil, errors.New("gone")
		}}
		config.AddHostKey(key)
		_, _, _, _ = ssh.NewServerConn(conn, config)
	})
	err := refused(t, "sftp://store:"+secret+"@"+address, transfer.Options{KnownHosts: know(t, key, address)}, "handshake failed")
	if strings.Contains(err.Error(), "login refused") {
		t.Error(err)
	}
}

func TestFTPRefusals(t *testing.T) {
	plain, _, _ := transfertest.FTP(t)
	secure, o, _ := transfertest.FTPS(t)
	_ = refused(t, secure, transfer.Options{}, "untrusted certificate", "ftps_ca")
	_ = refused(t, strings.Replace(secure, "ftps:", "ftp:", 1), o, "login refused", "ftps://")
	_ = refused(t, strings.Replace(plain, "ftp:", "ftps:", 1), o, "refuses TLS")
	_ = refused(t, strings.Replace(plain, "anonymous:", "anonymous:"+secret, 1), o, "login refused", "password")
	echo := listen(t, func(conn net.Conn) { fmt.Fprint(conn, "220 \r\n331 \r\n530 "+secret+" is wrong\r\n") })
	_ = refused(t, "ftp://store:"+secret+"@"+echo, o, "*** is wrong")
}

func TestSilentServerTimesOut(t *testing.T) {
	set(t, transfer.IdleTimeout, 10*time.Millisecond)
	t.Setenv("HOME", t.TempDir())
	for _, scheme := range []string{"sftp", "ftp", "ftps"} {
		location := scheme + "://store@" + listen(t, func(net.Conn) {})
		is(t, refused(t, location, transfer.Options{}, "went silent"), os.ErrDeadlineExceeded)
	}
}

func TestBadLocations(t *testing.T) {
	address := listen(t, func(net.Conn) {})
	for location, want := range map[string]string{
		"ftp://store:" + secret + "%@" + address:    "malformed",
		"ftp://" + address + "/" + secret + "@host": "malformed",
		"ftp://store:" + secret + "#@" + address:    "malformed",
		"ftp://" + address + "/a%0D%0ADELE%20b":     "control character",
		"http://store:" + secret + "@" + address:    "unknown kind",
		"sftp:///in":                                "no host",
		"file://in/box":                             "file:///path",
	} {
		_ = refused(t, location, transfer.Options{}, want)
	}
}

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"sftp://store:p@ss/w:rd@host:22/in": "sftp://store@host:22/in",
		"ftp://host:21/in":                  "ftp://host:21/in",
		"file:///a:b@c":                     "file:///a:b@c",
		"/a:b@c":                            "/a:b@c",
	} {
		equal(t, transfer.Redact(location), want)
	}
}
