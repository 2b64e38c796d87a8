package transfertest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/dimp/dimp/internal/transfer"
)

// SFTP starts OpenSSH. Of its two host keys, the options know only the one
// that a client would not pick by itself.
func SFTP(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	_, known, _ := ed25519.GenerateKey(nil)
	return sshd(t, known, "")
}

// OldSFTP starts OpenSSH, which signs only with ssh-rsa.
func OldSFTP(t testing.TB) (location string, o transfer.Options, dir string) {
	t.Helper()
	known, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	return sshd(t, known, "HostKeyAlgorithms ssh-rsa\n")
}

func sshd(t testing.TB, known crypto.Signer, settings string) (location string, o transfer.Options, dir string) {
	t.Helper()
	dir = t.TempDir()
	preferred, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	_, identity, _ := ed25519.GenerateKey(nil)
	preferredFile, _ := keyFile(t, preferred)
	knownFile, knownKey := keyFile(t, known)
	identityFile, identityKey := keyFile(t, identity)
	config := settings + fmt.Sprintf(`HostKey "%s"
HostKey "%s"
AuthorizedKeysFile "%s"
AuthenticationMethods publickey
StrictModes no
UsePAM no
DisableForwarding yes
LogLevel ERROR
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`, preferredFile, knownFile, writeFile(t, ssh.MarshalAuthorizedKey(identityKey)))
	// Newer versions of sshd start other programs, which must be found where they were unpacked.
	for setting, part := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		if path := serversDir + "/usr/lib/openssh/" + part; exists(path) {
			config += fmt.Sprintf("%s %q\n", setting, path)
		}
	}
	address := serve(t, unprivileged(), "sshd", "-i", "-e", "-f", writeFile(t, []byte(config)))
	o.IdentityFile = identityFile
	o.KnownHosts = writeFile(t, []byte(knownhosts.Line([]string{address}, knownKey)+"\n"))
	return (&url.URL{Scheme: "sftp", User: url.User(account), Host: address, Path: dir}).String(), o, dir
}

// As root, sshd would need a system user and a folder in /run. So it runs as
// nobody, with the right to use the test's files.
func unprivileged() syscall.SysProcAttr {
	if os.Geteuid() != 0 {
		return syscall.SysProcAttr{}
	}
	const nobody, capDACOverride = 65534, 1
	return syscall.SysProcAttr{
		Credential:  &syscall.Credential{Uid: nobody, Gid: nobody},
		AmbientCaps: []uintptr{capDACOverride},
	}
}

func keyFile(t testing.TB, key crypto.Signer) (string, ssh.PublicKey) {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	must(t, err)
	return writeFile(t, pem.EncodeToMemory(block)), public
}
