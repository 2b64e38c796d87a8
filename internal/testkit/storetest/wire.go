package storetest

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Wire is a way to a store's database that can be cut, as a crash would cut it.
type Wire struct {
	URL string

	mutex       sync.Mutex
	connections []net.Conn
	cut         bool
	steps, last int
}

// Wire opens one. If last is above 0 it cuts itself at that step. Each commit is
// two steps: one before the server has it, and one before its answer is back.
func (s *Store) Wire(last int) *Wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	config := s.Conn.Config()
	w := &Wire{URL: fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database), last: last}
	s.t.Cleanup(func() {
		_ = listener.Close()
		w.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go w.carry(client, config.Host, config.Port)
		}
	}()
	return w
}

func (w *Wire) carry(client net.Conn, host string, port uint16) {
	defer client.Close()
	network, socket := pgconn.NetworkAddress(host, port)
	server, err := net.Dial(network, socket)
	if err != nil {
		return
	}
	defer server.Close()
	w.mutex.Lock()
	w.connections = append(w.connections, client)
	cut := w.cut
	w.mutex.Unlock()
	if cut {
		return
	}
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if bytes.Equal(buffer[:n], []byte("Q\x00\x00\x00\x0bcommit\x00")) && w.cutsCommit() {
			if w.last%2 == 0 {
				_, _ = server.Write(buffer[:n])
			}
			return
		}
		if _, failure := server.Write(buffer[:n]); err != nil || failure != nil {
			return
		}
	}
}

// cutsCommit counts a commit's two steps, and cuts the wire if either is the last.
func (w *Wire) cutsCommit() bool {
	w.mutex.Lock()
	w.steps += 2
	last := w.steps == w.last || w.steps == w.last+1
	w.mutex.Unlock()
	if last {
		w.Cut()
	}
	return last
}

// Steps returns how many there have been.
func (w *Wire) Steps() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.steps
}

// Cut ends every connection, and refuses new ones until Mend.
func (w *Wire) Cut() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, c := range w.connections {
		_ = c.Close()
	}
	w.cut, w.connections = true, nil
}

// Mend lets new connections through.
func (w *Wire) Mend() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.cut = false
}
