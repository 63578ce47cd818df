// Package monitor is what a process shows on its --http address: health, metrics, profiles and the console.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mongocdc/mongocdc/shared/version"
)

// Options say where the server listens and who may use it.
type Options struct {
	Address string
	// Token is asked for by all but /healthz and /readyz. Without one, Address must be on loopback.
	Token string
	// Profiles adds /debug/pprof/.
	Profiles bool
}

// Workload is what the process does once it has reached NATS.
type Workload struct {
	Ready      func() bool
	Collectors []prometheus.Collector
	// Console, if set, gets every path that is not the server's own. It guards itself.
	Console http.Handler
}

// Server answers from the moment it is made, so a process that waits for NATS shows as alive but not ready.
type Server struct {
	http     *http.Server
	address  net.Addr
	registry *prometheus.Registry
	workload atomic.Pointer[Workload]
}

// Listen serves until Close. Requests that are under way end with ctx.
func Listen(ctx context.Context, o Options) (*Server, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --http", err)
	}
	s := &Server{address: socket.Addr(), registry: prometheus.NewRegistry()}
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "mongocdc_ready", Help: "1 while the process is connected to NATS and at work.",
			ConstLabels: prometheus.Labels{"version": version.String()},
		}, func() float64 { return bit(s.ready()) }))
	s.http = &http.Server{
		Handler:           s.routes(o),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := s.http.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("no longer serving HTTP", "reason", err)
		}
	}()
	return s, nil
}

func (s *Server) routes(o Options) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.ready() {
			notReady(w)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	// The process's own metrics matter most when NATS cannot give the listeners'.
	mux.Handle("GET /metrics", o.guard(promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})))
	if o.Profiles {
		mux.Handle("GET /debug/pprof/", o.guard(http.HandlerFunc(pprof.Index)))
		mux.Handle("GET /debug/pprof/profile", o.guard(http.HandlerFunc(pprof.Profile)))
		mux.Handle("GET /debug/pprof/trace", o.guard(http.HandlerFunc(pprof.Trace)))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch workload := s.workload.Load(); {
		case workload == nil:
			notReady(w)
		case workload.Console == nil:
			http.Error(w, "this service has /metrics, /healthz and /readyz; the pages are in `mongocdc console`", http.StatusNotFound)
		default:
			workload.Console.ServeHTTP(w, r)
		}
	})
	return mux
}

func notReady(w http.ResponseWriter) {
	http.Error(w, "starting, or waiting for NATS", http.StatusServiceUnavailable)
}

func (s *Server) ready() bool {
	workload := s.workload.Load()
	return workload != nil && workload.Ready()
}

// Show starts to report on a workload. It is called once.
func (s *Server) Show(workload Workload) {
	s.registry.MustRegister(workload.Collectors...)
	s.workload.Store(&workload)
}

// URL is where this machine reaches the server.
func (s *Server) URL() string { return localURL(s.address.String()) }

// Close gives requests that are under way a moment to end.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx) // the rest end with the process
}
