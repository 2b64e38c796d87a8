package transfer

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"

	"github.com/jlaffaye/ftp"
)

var implicitPort = "990"

func ftpsOptions(l *line, u *url.URL, caFile string) ([]ftp.DialOption, error) {
	// Servers want each data connection to resume the control connection's session.
	config := &tls.Config{ServerName: u.Hostname(), ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if caFile != "" {
		text, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("%w; check ftps_ca", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate; ftps_ca must name a PEM file", caFile)
		}
	}
	implicit, mode := u.Port() == implicitPort, ftp.DialWithExplicitTLS
	if implicit {
		mode = ftp.DialWithTLS
	}
	// Given a dial function, the library adds TLS only after AUTH TLS.
	dialed := 0
	return []ftp.DialOption{mode(config), ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		c, err := l.dial(address)
		switch dialed++; {
		case err != nil:
			return nil, err
		case dialed > 1:
			return &dataConn{Conn: tls.Client(c, config), tcp: c.Conn.(*net.TCPConn)}, nil
		case implicit:
			return tls.Client(c, config), nil
		}
		return c, nil
	})}, nil
}

func untrusted(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("untrusted certificate; use the host name on it, and set ftps_ca to its authority's PEM file: %w", err)
	}
	return err
}

// dataConn ends an upload by waiting for the server to hang up. Closing with
// its session tickets unread would reset the connection and lose the file's end.
type dataConn struct {
	*tls.Conn
	tcp      *net.TCPConn
	download bool
}

func (d *dataConn) Read(p []byte) (int, error) {
	d.download = true
	return d.Conn.Read(p)
}

func (d *dataConn) Close() error {
	if !d.download && d.CloseWrite() == nil && d.tcp.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, d.Conn)
	}
	_ = d.Conn.Close() // the verdict comes on the control connection
	return nil
}
