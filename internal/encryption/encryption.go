// Package encryption encrypts files with age, to the public keys that a setting lists.
package encryption

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
)

// Extension ends the name of an encrypted file.
const Extension = ".age"

// Check says why nothing can be encrypted to a setting's keys. An empty list is sound.
func Check(setting, keys string) error {
	if keys == "" {
		return nil
	}
	recipients, err := parse(keys)
	if err != nil { // its message might show a private key that was given by mistake
		return fmt.Errorf("%s must be an age public key, which starts with age1", setting)
	}
	if _, err := age.Encrypt(io.Discard, recipients...); err != nil {
		return fmt.Errorf("%s has keys that age cannot use together; give only post-quantum keys (age1pq1), or none of those", setting)
	}
	return nil
}

func parse(keys string) ([]age.Recipient, error) {
	oneToALine := strings.NewReplacer(",", "\n", " ", "\n").Replace(keys)
	return age.ParseRecipients(strings.NewReader(oneToALine))
}

// Write encrypts what write writes. With no keys, it is passed on as it is.
func Write(to io.Writer, keys string, write func(io.Writer) error) error {
	if keys == "" {
		return write(to)
	}
	recipients, err := parse(keys)
	if err != nil {
		return Check("the recipient", keys)
	}
	encrypted, err := age.Encrypt(to, recipients...)
	if err != nil {
		return err
	}
	if err := write(encrypted); err != nil {
		return err
	}
	return encrypted.Close()
}

// IsEncrypted reports whether a file starts as age's do.
func IsEncrypted(file io.ReaderAt) bool {
	const mark = "age-encryption.org/"
	start := make([]byte, len(mark))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == mark
}

// Open decrypts with the private keys in a file.
func Open(from io.Reader, keyFile string) (io.Reader, error) {
	keys, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	identities, err := age.ParseIdentities(bytes.NewReader(keys))
	if err != nil { // its message might show a key
		return nil, fmt.Errorf("%s must hold an age private key, which starts with AGE-SECRET-KEY-", keyFile)
	}
	return age.Decrypt(from, identities...)
}
