package transfer

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
)

// sshLogin is the ways in which dimp can log in to an SSH server. The library's error for
// a refused login has no type, so sshLogin follows the attempts to recognise one.
type sshLogin struct {
	methods   []ssh.AuthMethod
	names     []string // of the methods, as the protocol spells them
	exhausted bool     // none of the methods that the server allows is left to try
}

func newSSHLogin(u *url.URL, identityFile string) (*sshLogin, error) {
	login := &sshLogin{}
	if identityFile != "" {
		key, err := readPrivateKey(identityFile)
		if err != nil {
			return nil, fmt.Errorf("%w; sftp_identity must name a private key with no passphrase", err)
		}
		login.add("publickey", ssh.PublicKeys(key))
	}
	if password, ok := u.User.Password(); ok {
		answerAll := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(questions)), nil
		}
		login.add("password", ssh.Password(password))
		login.add("keyboard-interactive", ssh.KeyboardInteractive(answerAll))
	}
	return login, nil
}

func readPrivateKey(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKey(text)
}

func (l *sshLogin) add(name string, method ssh.AuthMethod) {
	l.names = append(l.names, name)
	l.methods = append(l.methods, method)
}

// observe is called after each attempt that has not let dimp in. It returns no
// method, which leaves the choice of the next one to the library.
func (l *sshLogin) observe(attempts *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	l.exhausted = !slices.ContainsFunc(l.names, func(name string) bool {
		return slices.Contains(attempts.AllowedMethods, name) && !slices.Contains(attempts.TriedMethods, name)
	})
	return nil, nil
}

// explain adds advice to a handshake's error, if the server has refused the login.
func (l *sshLogin) explain(err error) error {
	// A lost connection uses up the methods too.
	_, isNetwork := errors.AsType[net.Error](err)
	lost := isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !l.exhausted || lost {
		return err
	}
	return fmt.Errorf("login refused; check the user, and the password or sftp_identity: %w", err)
}
