package transfertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"syscall"
	"testing"
	"time"

	"github.com/dimp/dimp/internal/transfer"
)

// FTP starts vsftpd. The location holds a password.
func FTP(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	location, dir = vsftpd(t, "ftp", "")
	return location, o, dir
}

// FTPS starts vsftpd, which insists on explicit TLS and on resumed sessions.
func FTPS(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	return ftps(t, "")
}

// ImplicitFTPS is FTPS as on port 990, though on a free port.
func ImplicitFTPS(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	return ftps(t, "implicit_ssl=YES\n")
}

// FTPWithGroupNames starts vsftpd, whose listings name a group that has a space.
func FTPWithGroupNames(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	location, dir = vsftpd(t, "ftp", "text_userdb_names=YES\n")
	return location, o, dir
}

func ftps(t testing.TB, settings string) (location string, o transfer.Options, dir string) {
	var key string
	o.CAFile, key = Certificate(t)
	location, dir = vsftpd(t, "ftps", settings+fmt.Sprintf(`ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
require_ssl_reuse=YES
strict_ssl_read_eof=YES
ssl_ciphers=HIGH
rsa_cert_file=%s
rsa_private_key_file=%s
`, o.CAFile, key))
	return location, o, dir
}

// vsftpd starts a server for the anonymous login, which needs no system user, and can be given a password.
func vsftpd(t testing.TB, scheme, settings string) (location, dir string) {
	t.Helper()
	dir = t.TempDir()
	password := rand.Text()
	config := settings + fmt.Sprintf(`listen=NO
run_as_launching_user=YES
seccomp_sandbox=NO
anonymous_enable=YES
ftp_username=%s
secure_email_list_enable=YES
email_password_file=%s
delay_failed_login=0
anon_root=%s
anon_world_readable_only=NO
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
`, account, writeFile(t, []byte(password+"\n")), dir)
	address := serve(t, syscall.SysProcAttr{}, "vsftpd", writeFile(t, []byte(config)))
	return (&url.URL{Scheme: scheme, User: url.UserPassword("anonymous", password), Host: address, Path: dir}).String(), dir
}

// Certificate writes a self-signed certificate for 127.0.0.1, and its key.
func Certificate(t testing.TB) (certificateFile, keyFile string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	self := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 0, 1)}
	self.Subject.CommonName = "dimp test"
	certificate, err := x509.CreateCertificate(rand.Reader, self, self, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certificateFile = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	keyFile = writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	return certificateFile, keyFile
}
