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

// implicitPort is the port on which a server speaks TLS from the first byte.
var implicitPort = "990"

func ftpsOptions(w *watchdog, u *url.URL, caFile string) ([]ftp.DialOption, error) {
	config, err := tlsConfig(u.Hostname(), caFile)
	if err != nil {
		return nil, err
	}
	implicit := u.Port() == implicitPort
	// Given a dial function, the library adds TLS only after AUTH TLS, so this one adds it elsewhere.
	// The first connection carries commands, and each later one a file or a listing.
	dialed := 0
	dial := func(_, address string) (net.Conn, error) {
		dialed++
		c, err := w.dial(address)
		switch {
		case err != nil:
			return nil, err
		case dialed > 1:
			return &dataConn{Conn: tls.Client(c, config), tcp: c.Conn.(*net.TCPConn)}, nil
		case implicit:
			return tls.Client(c, config), nil
		}
		return c, nil
	}
	if implicit {
		return []ftp.DialOption{ftp.DialWithTLS(config), ftp.DialWithDialFunc(dial)}, nil
	}
	return []ftp.DialOption{ftp.DialWithExplicitTLS(config), ftp.DialWithDialFunc(dial)}, nil
}

func tlsConfig(host, caFile string) (*tls.Config, error) {
	// Servers want each data connection to resume the control connection's session.
	config := &tls.Config{ServerName: host, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if caFile == "" {
		return config, nil
	}
	text, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("%w; check ftps_ca", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate; ftps_ca must name a PEM file", caFile)
	}
	return config, nil
}

func explainUntrusted(err error) error {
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
	if !d.download {
		d.awaitHangUp()
	}
	_ = d.Conn.Close() // the control connection tells whether the transfer succeeded
	return nil
}

func (d *dataConn) awaitHangUp() {
	if err := d.CloseWrite(); err != nil {
		return
	}
	if err := d.tcp.CloseWrite(); err != nil {
		return
	}
	_, _ = io.Copy(io.Discard, d.Conn)
}
