package transfer

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// clientConfig returns SSH settings that accept only the keys which a known_hosts file has for address.
func clientConfig(file, address string) (*ssh.ClientConfig, error) {
	if file == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("%w; set sftp_known_hosts", err)
		}
		file = filepath.Join(home, ".ssh", "known_hosts")
	}
	check, err := knownhosts.New(file)
	if errors.Is(err, fs.ErrNotExist) {
		check, err = knownhosts.New() // every host is unknown
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check sftp_known_hosts", err)
	}
	return &ssh.ClientConfig{
		HostKeyAlgorithms: keyAlgorithms(check, file, address),
		HostKeyCallback: func(_ string, remote net.Addr, key ssh.PublicKey) error {
			err := check(address, remote, key)
			if refusal, ok := errors.AsType[*knownhosts.KeyError](err); ok {
				return explainHostKey(refusal, key, file, address)
			}
			return err
		},
	}, nil
}

// explainHostKey says why a server's key is refused, and how to accept it.
func explainHostKey(refusal *knownhosts.KeyError, key ssh.PublicKey, file, address string) error {
	host, port, _ := net.SplitHostPort(address)
	remedy := fmt.Sprintf("if the server's administrator confirms %s, run: ", ssh.FingerprintSHA256(key))
	add := fmt.Sprintf("ssh-keyscan -p %s %s >> %s", port, host, file)
	if len(refusal.Want) == 0 {
		return fmt.Errorf("unknown host key; %s%s (the file is sftp_known_hosts)", remedy, add)
	}
	return fmt.Errorf("the host key has changed, so this may be an impostor; %sssh-keygen -f %s -R '%s' && %s",
		remedy, file, knownhosts.Normalize(address), add)
}

// keyAlgorithms puts first what the file knows for address. A server has keys
// of several types, and any other would look like a changed key.
func keyAlgorithms(check ssh.HostKeyCallback, file, address string) (algorithms []string) {
	var plain, certified []string
	for _, name := range ssh.SupportedAlgorithms().HostKeys {
		if strings.Contains(name, "-cert-") {
			certified = append(certified, name)
		} else {
			plain = append(plain, name)
		}
	}
	// The library lists the known keys only when it refuses one, so offer it a key of zeros.
	zeroKey, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	refusal, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, zeroKey))
	if !ok {
		return plain
	}
	text, _ := os.ReadFile(file)
	lines := strings.Split(string(text), "\n")
	for _, known := range refusal.Want {
		switch {
		case known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority"):
			algorithms = append(algorithms, certified...)
		case known.Key.Type() == ssh.KeyAlgoRSA:
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		default:
			algorithms = append(algorithms, known.Key.Type())
		}
	}
	return slices.Concat(algorithms, plain)
}
