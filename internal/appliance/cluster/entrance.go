package cluster

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Entrance is how tills reach the cluster. With no Address they cannot.
type Entrance struct {
	Address string
	// Certificate, if set, is a certificate and its key in PEM. Tills must then use TLS.
	Certificate []byte
}

// certificateName is the server's own copy of the certificate and its key. PostgreSQL
// takes a key only from a file that it owns, and that nobody else can read.
const certificateName = "dimp_tills.pem"

// keepCertificate makes the server's copy, or removes it if there is no certificate.
func (s *server) keepCertificate(certificate []byte) error {
	if len(certificate) > 0 {
		return s.writeFile(certificateName, certificate)
	}
	if err := os.Remove(s.path(certificateName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// certificateMark is a setting that only tells, from its arguments, which certificate a server was started with.
const certificateMark = "dimp.certificate="

// tlsSettings returns the settings with which the server takes its copy. There are none if it has no copy.
func (s *server) tlsSettings() ([]string, error) {
	certificate, err := os.ReadFile(s.path(certificateName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	mark := fmt.Sprintf("%s%x", certificateMark, sha256.Sum256(certificate))
	return []string{mark, "ssl=on", "ssl_cert_file=" + certificateName, "ssl_key_file=" + certificateName}, err
}

// hasOtherCertificate reports whether the copy has come, gone or changed since a server that is open to tills was started.
func (s *server) hasOtherCertificate() (bool, error) {
	if s.address() == "" {
		return false, nil
	}
	arguments, err := os.ReadFile(s.path("postmaster.opts"))
	if err != nil {
		return false, err
	}
	wanted, err := s.tlsSettings()
	if len(wanted) == 0 {
		return bytes.Contains(arguments, []byte(certificateMark)), err
	}
	return !bytes.Contains(arguments, []byte(wanted[0])), err
}

// writeAccess writes what stands in for pg_hba.conf, where initdb trusts the loopback address.
func (s *server) writeAccess(onlyTLS bool) error {
	const access = `# dimp writes this file at each start.
local all all trust
%s postgres till all scram-sha-256
`
	connections := "host"
	if onlyTLS {
		connections = "hostssl"
	}
	return s.writeFile(accessName, fmt.Appendf(nil, access, connections))
}

// writeFile writes a file in the server's directory, unless it has that content: a full disk need not stop a start.
func (s *server) writeFile(name string, content []byte) error {
	if old, _ := os.ReadFile(s.path(name)); bytes.Equal(old, content) {
		return nil
	}
	file, err := openFor(s.owner, s.path(name), os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
