package fleettest

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/dimp/dimp/internal/testkit/linktest"
)

// HungHub returns the address of a relay to a hub. On each connection the hub's answers
// stop for good once the client has sent some text. With "" it never answers at all.
func (h *Hub) HungHub(t testing.TB, after string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	linktest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relayUntil(client, h.Server.Addr().String(), after)
		}
	}()
	return listener.Addr().String()
}

func relayUntil(client net.Conn, hubAddress, text string) {
	defer client.Close()
	hub, err := net.Dial("tcp", hubAddress)
	if err != nil {
		return
	}
	defer hub.Close()
	var hung atomic.Bool
	hung.Store(text == "")
	go func() { _, _ = io.Copy(valve{to: client, shut: &hung}, hub) }()
	_, _ = io.Copy(valve{to: hub, shut: &hung, shutsAt: []byte(text)}, client)
}

// valve passes on what is written to it until it is shut, and then swallows it.
type valve struct {
	to      io.Writer
	shut    *atomic.Bool
	shutsAt []byte
}

func (v valve) Write(data []byte) (int, error) {
	if len(v.shutsAt) > 0 && bytes.Contains(data, v.shutsAt) {
		v.shut.Store(true)
	}
	if v.shut.Load() {
		return len(data), nil
	}
	return v.to.Write(data)
}
