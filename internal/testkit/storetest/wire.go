package storetest

import (
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// Wire is a proxy in front of a store's database. It can be cut, as a crash would cut a connection.
type Wire struct {
	URL string

	mutex       sync.Mutex
	connections []net.Conn
	cut         bool
	steps       int // so far
	lastStep    int // at which the wire cuts itself, or 0
}

// Wire opens a Wire. If lastStep is above 0 the wire cuts itself at that step. Each commit is two
// steps: the odd one is before the server has the commit, and the even one is before its answer is
// back.
func (s *Store) Wire(lastStep int) *Wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	config := s.Conn.Config()
	url := fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database)
	w := &Wire{URL: url, lastStep: lastStep}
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

// commitMessage is the query "commit" in PostgreSQL's protocol.
const commitMessage = "Q\x00\x00\x00\x0bcommit\x00"

// carry passes bytes between one client and the server, until either hangs up or the wire is cut.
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
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := client.Read(buffer)
		if string(buffer[:n]) == commitMessage {
			wasCut := w.countCommit()
			if wasCut && w.lastStep%2 == 0 {
				_, _ = server.Write(buffer[:n]) // the server commits, but the client never hears of it
			}
			if wasCut {
				return
			}
		}
		_, writeErr := server.Write(buffer[:n])
		if readErr != nil || writeErr != nil {
			return
		}
	}
}

// countCommit counts a commit's two steps, and cuts the wire if either is the last.
func (w *Wire) countCommit() (wasCut bool) {
	w.mutex.Lock()
	w.steps += 2
	reached := w.steps == w.lastStep || w.steps == w.lastStep+1
	w.mutex.Unlock()
	if reached {
		w.Cut()
	}
	return reached
}

// Steps returns how many steps there have been: two for each commit.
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
	w.cut = true
	w.connections = nil
}

// Mend lets new connections through.
func (w *Wire) Mend() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.cut = false
}
