package transfertest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"os/user"
	"strconv"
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
	dir = t.TempDir()
	preferred, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	_, known, _ := ed25519.GenerateKey(nil)
	_, identity, _ := ed25519.GenerateKey(nil)
	preferredFile, _ := keyFile(t, preferred)
	knownFile, knownKey := keyFile(t, known)
	identityFile, identityKey := keyFile(t, identity)
	config := fmt.Sprintf(`HostKey "%s"
HostKey "%s"
AuthorizedKeysFile "%s"
AuthenticationMethods publickey
StrictModes no
UsePAM no
DisableForwarding yes
LogLevel ERROR
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`, preferredFile, knownFile, write(t, ssh.MarshalAuthorizedKey(identityKey)))
	// Newer versions come in parts.
	for setting, part := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		if path := unpacked + "/usr/lib/openssh/" + part; exists(path) {
			config += fmt.Sprintf("%s %q\n", setting, path)
		}
	}
	name, as := account(t)
	address := serve(t, as, "sshd", "-i", "-e", "-f", write(t, []byte(config)))
	o.IdentityFile = identityFile
	o.KnownHosts = write(t, []byte(knownhosts.Line([]string{address}, knownKey)+"\n"))
	return (&url.URL{Scheme: "sftp", User: url.User(name), Host: address, Path: dir}).String(), o, dir
}

// account says whom sshd runs as. As root it would need a system user and a
// folder in /run, so it runs as nobody, with the right to use the test's files.
func account(t testing.TB) (string, syscall.SysProcAttr) {
	t.Helper()
	if os.Geteuid() != 0 {
		me, err := user.Current()
		must(t, err)
		return me.Username, syscall.SysProcAttr{}
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	const capDACOverride = 1
	return nobody.Username, syscall.SysProcAttr{
		Credential:  &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)},
		AmbientCaps: []uintptr{capDACOverride},
	}
}

func keyFile(t testing.TB, key crypto.Signer) (string, ssh.PublicKey) {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	must(t, err)
	return write(t, pem.EncodeToMemory(block)), public
}
