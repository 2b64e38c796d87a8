package fleet

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
)

// chunkSize is how much of a bundle one message holds.
const chunkSize = 128 << 10

// content says where a bundle's chunks are. Each is encrypted, and only the orders
// have the key, so some stores can share a copy that the others cannot read.
type content struct {
	Subject string `json:"subject"`
	Key     []byte `json:"key"`
}

// newContent makes up a subject that starts with a prefix, and a key.
func newContent(subjectPrefix string) content {
	key := make([]byte, 32)
	rand.Read(key) //nolint:errcheck // it never fails
	return content{Subject: subjectPrefix + rand.Text(), Key: key}
}

func (c content) chunkSubject(number int64) string { return fmt.Sprint(c.Subject, ".", number) }

func (c content) encrypt(number int64, chunk []byte) ([]byte, error) {
	gcm, err := c.gcm()
	if err != nil {
		return nil, err
	}
	return gcm.Seal(nil, nonceOf(number), chunk, nil), nil
}

// decrypt overwrites encrypted.
func (c content) decrypt(number int64, encrypted []byte) ([]byte, error) {
	gcm, err := c.gcm()
	if err != nil {
		return nil, err
	}
	return gcm.Open(encrypted[:0], nonceOf(number), encrypted, nil)
}

func (c content) gcm() (cipher.AEAD, error) {
	block, err := aes.NewCipher(c.Key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}

// nonceOf is a chunk's number in 12 bytes. It is never used twice, since each upload has its own key.
func nonceOf(number int64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 4), uint64(number))
}
