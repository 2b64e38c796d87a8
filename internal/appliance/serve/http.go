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

	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/console"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
)

// listen takes the address at once, so that a second server fails at its start.
func (s *Server) listen() (serve func(context.Context) error, _ error) {
	address := s.Settings.Serve.Listen
	if address == "" || address == "off" {
		return func(context.Context) error { return nil }, nil
	}
	v := s.Settings.Serve
	token, err := access.Token(v.Token, s.Settings.DataDir)
	if err != nil {
		return nil, err
	} else if send := s.Settings.BDI.Token; token == v.ReadToken || token == send || send != "" && send == v.ReadToken {
		return nil, errors.New("two of token, read_token and bdi_token are the same; give each one of its own")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if v.TLSCert != "" || v.TLSKey != "" {
		config, err := bus.ServerTLS(v.TLSCert, v.TLSKey)
		if err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		listener = tls.NewListener(listener, config)
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.Log.Warn("the token will cross the network in the clear; set tls_cert and tls_key")
	}
	s.Log.Info("listening", "address", listener.Addr().String())
	return func(ctx context.Context) error {
		handler, done := s.Handler(ctx, token)
		defer done()
		server := &http.Server{
			Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
			BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		}
		closed := make(chan struct{})
		defer context.AfterFunc(ctx, func() {
			defer close(closed)
			grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_ = server.Shutdown(grace) // past the grace, the exit ends what is left
		})()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		<-closed
		return nil
	}, nil
}

// Handler serves all routes until ctx ends. Call done after that.
func (s *Server) Handler(ctx context.Context, token string) (_ http.Handler, done func()) {
	v := s.Settings.Serve
	gate := &access.Gate{Token: token, ReadToken: v.ReadToken, SendToken: s.Settings.BDI.Token, Log: s.Log}
	o := &service.Service{
		Life: ctx, URL: s.URL, Pool: s.Pool, Options: s.Settings.Import, Zone: s.Runner.Zone, Inbox: s.Inbox, RTLog: s.RTLog, FBDI: s.FBDI, BDI: s.BDI, RFID: s.RFID, RIB: s.RIB, Fleet: s.Settings.Fleet, Log: s.Log,
		Window: 24 * time.Hour, MaxUpload: v.MaxUpload, Changed: func(ctx context.Context) error { return WakeInbox(ctx, s.Pool) },
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", s.metrics())
	console.Mount(mux, o, gate, s.Version)
	return gate.Guard(mux), o.Close
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	if s.Pool.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
