// Package bus is NATS JetStream for dimp: a server that runs inside it, and connections to any.
package bus

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/dimp/dimp/internal/files"
)

// Options say how a server runs.
type Options struct {
	Listen, Dir     string
	TLSCert, TLSKey string
	// Secure, if set, has it ask for credentials.
	Secure func(*server.Options)
	Log    *slog.Logger
}

// Server is a running NATS server.
type Server struct {
	*server.Server
	lock *os.File
}

// LargestMessage is the size, in bytes, of the largest message that an embedded server takes.
const LargestMessage = 8 << 20

// IsLoopback reports whether only this machine can reach a host, which may have a port.
func IsLoopback(host string) bool {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Start starts a server. It acknowledges a message only once the disk has it.
func Start(o Options) (*Server, error) {
	options, err := o.forNATS()
	if err != nil {
		return nil, err
	}
	lock, err := files.LockDir(o.Dir) // NATS itself keeps no second server off its files
	if err != nil {
		return nil, err
	}
	natsServer, err := server.NewServer(options)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Server{Server: natsServer, lock: lock}
	log := logger{log: o.Log, fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	ready := false
	for !ready {
		ready = s.ReadyForConnections(100 * time.Millisecond)
		if len(log.fatal) > 0 { // NATS tells only its logger that it cannot start
			s.Stop()
			return nil, fmt.Errorf("the bus cannot start at %s: %w", o.Listen, <-log.fatal)
		}
	}
	return s, nil
}

// forNATS checks the options, and turns them into the server's own.
func (o Options) forNATS() (*server.Options, error) {
	host, portText, addressErr := net.SplitHostPort(o.Listen)
	port, portErr := strconv.Atoi(portText)
	if addressErr != nil || portErr != nil {
		return nil, fmt.Errorf("the address %q must be like 127.0.0.1:4222", o.Listen)
	}
	if !IsLoopback(o.Listen) && (o.TLSCert == "" || o.Secure == nil) {
		return nil, fmt.Errorf("away from loopback, as at %s, the bus needs tls_cert, tls_key and credentials", o.Listen)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		Host:        host,
		Port:        port,
		NoSigs:      true,
		JetStream:   true,
		StoreDir:    o.Dir,
		SyncAlways:  true,
		MaxPayload:  LargestMessage,
		AuthTimeout: 30, // seconds
		TLSTimeout:  30,
	}
	if o.TLSCert != "" {
		config, err := ServerTLS(o.TLSCert, o.TLSKey)
		if err != nil {
			return nil, err
		}
		options.TLSConfig = config
	}
	if o.Secure != nil {
		o.Secure(options)
	}
	return options, nil
}

// ServerTLS reads the certificate at each handshake, so that a renewed one needs no restart.
func ServerTLS(certificate, key string) (*tls.Config, error) {
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		return &pair, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("tls_cert and tls_key must name a certificate and its key, in PEM: %w", err)
	}
	return &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS12}, nil
}

// Stop shuts the server down, and waits until it has stopped.
func (s *Server) Stop() {
	s.Shutdown()
	s.WaitForShutdown()
	_ = s.lock.Close() // nothing was written to it
}

// logger passes the server's warnings on.
type logger struct {
	log   *slog.Logger
	fatal chan error
}

func (logger) Noticef(string, ...any) {}
func (logger) Debugf(string, ...any)  {}
func (logger) Tracef(string, ...any)  {}

func (l logger) Warnf(format string, v ...any) {
	l.log.Warn("bus", "message", fmt.Sprintf(format, v...))
}
func (l logger) Errorf(format string, v ...any) { l.Warnf(format, v...) }

func (l logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}
