package rtlog

import (
	"errors"
	"io"
	"strings"

	"filippo.io/age"
)

// ParseRecipients reads age public keys, with commas or spaces between them.
func ParseRecipients(text string) ([]age.Recipient, error) {
	oneToALine := strings.NewReplacer(",", "\n", " ", "\n").Replace(text)
	recipients, err := age.ParseRecipients(strings.NewReader(oneToALine))
	if err != nil { // its message might show a private key that was given by mistake
		return nil, errors.New("rtlog_recipient must be an age public key, which starts with age1")
	}
	return recipients, nil
}

// writeEncrypted encrypts what write writes for some recipients. With none, it is passed on as it is.
func writeEncrypted(to io.Writer, recipientList string, write func(io.Writer) error) error {
	if recipientList == "" {
		return write(to)
	}
	recipients, err := ParseRecipients(recipientList)
	if err != nil {
		return err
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
