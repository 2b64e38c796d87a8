package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/dimp/dimp/internal/appliance/erase"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/console"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/links"
)

// listen takes the address at once, so that a second server fails at its start.
// It returns the function that serves on it.
func (s *Server) listen() (func(context.Context) error, error) {
	address := s.Settings.Serve.Listen
	if address == "" || address == "off" {
		return func(context.Context) error { return nil }, nil
	}
	token, err := access.Token(s.Settings.Serve.Token, s.Settings.DataDir)
	if err != nil {
		return nil, err
	}
	if err := s.checkTokensDiffer(token); err != nil {
		return nil, err
	}
	listener, err := s.openListener(address)
	if err != nil {
		return nil, err
	}
	s.Log.Info("listening", "address", listener.Addr().String())
	return func(ctx context.Context) error { return s.serveHTTP(ctx, listener, token) }, nil
}

// senderToken returns the token of the link that receives data, and the name of its setting.
func (s *Server) senderToken() (token, setting string) {
	for _, link := range s.Settings.Links {
		if receiver, receives := link.(links.Receiver); receives {
			return receiver.SenderToken()
		}
	}
	return "", "the senders' token"
}

// checkTokensDiffer refuses a token that would have two roles.
func (s *Server) checkTokensDiffer(operator string) error {
	reader := s.Settings.Serve.ReadToken
	sender, setting := s.senderToken()
	if operator == reader || operator == sender || sender != "" && sender == reader {
		return fmt.Errorf("two of token, read_token and %s are the same; give each one of its own", setting)
	}
	return nil
}

func (s *Server) openListener(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	c := s.Settings.Serve
	if c.TLSCert == "" && c.TLSKey == "" {
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			s.Log.Warn("the token will cross the network in the clear; set tls_cert and tls_key")
		}
		return listener, nil
	}
	config, err := bus.ServerTLS(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return tls.NewListener(listener, config), nil
}

// serveHTTP serves until ctx ends, and then gives requests a few seconds to finish.
func (s *Server) serveHTTP(ctx context.Context, listener net.Listener, token string) error {
	handler, done := s.Handler(ctx, token)
	defer done()
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	closed := make(chan struct{})
	cancelShutdown := context.AfterFunc(ctx, func() {
		defer close(closed)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // past the grace, the exit ends what is left
	})
	defer cancelShutdown()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	<-closed
	return nil
}

// Handler serves all routes until ctx ends. Call done after that.
func (s *Server) Handler(ctx context.Context, token string) (_ http.Handler, done func()) {
	sendToken, _ := s.senderToken()
	gate := &access.Gate{
		Token:     token,
		ReadToken: s.Settings.Serve.ReadToken,
		SendToken: sendToken,
		People:    access.PeopleIn(s.Settings.DataDir),
		Log:       s.Log,
		Now:       s.now,
	}
	gate.PruneSessions()
	database := s.Settings.Database
	store := &service.Service{
		Life:      ctx,
		URL:       s.URL,
		Pool:      s.Pool,
		Options:   s.Settings.Import,
		Zone:      s.Runner.Zone,
		Inbox:     s.Inbox,
		Backups:   &erase.Backups{Folder: database.BackupTo, Keep: database.BackupKeep, Schedule: database.BackupSchedule},
		Fleet:     s.Settings.Fleet,
		Log:       s.Log,
		Now:       s.now,
		Window:    24 * time.Hour,
		MaxUpload: s.Settings.Serve.MaxUpload,
		Changed:   func(ctx context.Context) error { return WakeInbox(ctx, s.Pool) },
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", s.metrics())
	console.Mount(mux, store, gate, s.Version, s.Settings.Links)
	return gate.Guard(mux), store.Close
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if err := s.Pool.Ping(ctx); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
