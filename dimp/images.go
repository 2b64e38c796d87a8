package dimp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dimp/dimp/manifests"
)

// images reads a bundle's pictures. A record carries only a picture's digest. That keeps pictures out
// of a batch's memory, and one that has not changed is never sent to the database.
type images struct {
	ctx     context.Context
	bundle  *manifests.Bundle
	largest int64 // in bytes

	mutex   sync.Mutex
	digests map[string][32]byte // by name, of the pictures read so far
	names   map[[32]byte]string // the reverse of digests
}

// digest returns a picture's SHA-256, and whether the bundle has the picture.
func (m *images) digest(name string) (digest [32]byte, found bool, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	digest, found = m.digests[name]
	if found {
		return digest, true, nil
	}
	content, err := m.read(name)
	if errors.Is(err, manifests.ErrNoEntry) {
		return digest, false, nil
	}
	if err != nil {
		return digest, false, err
	}
	if m.digests == nil {
		m.digests = map[string][32]byte{}
		m.names = map[[32]byte]string{}
	}
	digest = sha256.Sum256(content)
	m.digests[name] = digest
	m.names[digest] = name
	return digest, true, nil
}

// content reads the picture with a digest that the method digest has returned.
func (m *images) content(digest [32]byte) ([]byte, error) {
	m.mutex.Lock()
	name := m.names[digest]
	m.mutex.Unlock()
	return m.read(name)
}

func (m *images) read(name string) ([]byte, error) {
	content, size, err := m.bundle.Open(m.ctx, name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if size > m.largest {
		return nil, fmt.Errorf("the image %q has %d bytes, and the limit is %d; shrink it, or raise max_image_size",
			name, size, m.largest)
	}
	return io.ReadAll(io.LimitReader(content, size))
}
