package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATSOptions describes a NATS deployment. The zero value is one stock server with JetStream.
type NATSOptions struct {
	// Cluster makes three servers.
	Cluster bool
	// SyncAlways syncs each write to disk before acknowledging it.
	SyncAlways bool
	// MaxPayload is the largest message in bytes. Stock is 1 MB.
	MaxPayload int
	// MaxStore is the most bytes that JetStream may keep on disk.
	MaxStore int64
	// Auth requires a user and password, which URLs carry.
	Auth bool
	TLS  bool
	// Config is added to each server's configuration file.
	Config string
}

// NATS is a running NATS deployment.
type NATS struct {
	// Servers is empty for the server inside `mongocdc run`. In a cluster, each one's NATS name is its address.
	Servers []*Server
	// User is set under [NATSOptions.Auth], and Certificates under [NATSOptions.TLS].
	User         *url.Userinfo
	Certificates Certificates

	t         T
	addresses []string
}

// StartNATS starts nats-server processes, and waits until JetStream answers.
func StartNATS(t T, opts NATSOptions) *NATS {
	t.Helper()
	n := &NATS{t: t}
	config := []string{opts.Config}
	if opts.MaxPayload > 0 {
		config = append(config, fmt.Sprint("max_payload: ", opts.MaxPayload))
	}
	if opts.Auth {
		password := rand.Text()
		n.User = url.UserPassword("mongocdc", password)
		config = append(config, fmt.Sprintf("authorization {user: %q, password: %q}", n.User.Username(), password))
	}
	if opts.TLS {
		n.Certificates = NewCertificates(t)
		config = append(config, fmt.Sprintf("tls {cert_file: %[1]q, key_file: %[1]q}", n.Certificates.CertFile))
	}
	if !opts.Cluster {
		n.startServer(opts, config)
	} else {
		routes := []string{FreeAddress(t), FreeAddress(t), FreeAddress(t)}
		for _, route := range routes {
			// Servers that advertised each other would lead clients round a proxy.
			cluster := fmt.Sprintf(`cluster {name: testbed, listen: %q, no_advertise: true, routes: ["nats://%s"]}`,
				route, strings.Join(routes, `", "nats://`))
			n.startServer(opts, append(slices.Clip(config), cluster))
		}
	}
	Retry(t, "JetStream", n.ready)
	return n
}

func (n *NATS) startServer(opts NATSOptions, config []string) {
	n.t.Helper()
	address := FreeAddress(n.t)
	store := fmt.Sprintf("store_dir: %q", n.t.TempDir())
	if opts.SyncAlways {
		store += ", sync_interval: always"
	}
	if opts.MaxStore > 0 {
		store += fmt.Sprint(", max_file_store: ", opts.MaxStore)
	}
	file := fmt.Sprintf("listen: %[1]q\nserver_name: %[1]q\njetstream {%s}\n%s\n", address, store, strings.Join(config, "\n"))
	n.addresses = append(n.addresses, address)
	n.Servers = append(n.Servers, &Server{Address: address, Process: Start(n.t, Command{
		Name:  "nats-server " + address,
		Path:  natsServer(n.t),
		Args:  []string{"--config", WriteFile(n.t, "nats.conf", file)},
		Ready: func() error { return accepts(address) },
	})})
}

// StartNATSWith starts one server on a configuration file, with variables for that file. Only the address, the
// monitoring port and the store's folder are the testbed's. The result connects as user.
func StartNATSWith(t T, config string, user *url.Userinfo, env ...string) *NATS {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	_, monitoring, _ := net.SplitHostPort(FreeAddress(t))
	n := &NATS{t: t, addresses: []string{address}, User: user}
	n.Servers = []*Server{{Address: address, Process: Start(t, Command{
		Name:  "nats-server " + address,
		Path:  natsServer(t),
		Args:  []string{"--config", config, "--addr", host, "--port", port, "--http_port", monitoring, "--store_dir", t.TempDir()},
		Env:   env,
		Ready: n.ready,
	})}}
	return n
}

func natsServer(t T) string {
	t.Helper()
	return goBuild(t, "nats-server", "github.com/nats-io/nats-server/v2")
}

// URL returns the servers' URLs, with commas between them.
func (n *NATS) URL() string {
	urls := make([]string, len(n.addresses))
	for i, address := range n.addresses {
		urls[i] = (&url.URL{Scheme: "nats", User: n.User, Host: address}).String()
	}
	return strings.Join(urls, ",")
}

// Via returns the same deployment, reached through a proxy to one of its servers.
func (n NATS) Via(proxy *Proxy) *NATS {
	n.addresses = []string{proxy.Address}
	return &n
}

// Connect returns a new client, which reconnects for as long as the test lasts. Its Conn method gives core NATS.
func (n *NATS) Connect() jetstream.JetStream {
	n.t.Helper()
	var js jetstream.JetStream
	Retry(n.t, "a connection to NATS", func() (err error) {
		js, err = n.dial()
		return err
	})
	n.t.Cleanup(js.Conn().Close)
	return js
}

func (n *NATS) dial() (jetstream.JetStream, error) {
	opts := []nats.Option{
		nats.Name("testbed"), nats.MaxReconnects(-1), nats.ReconnectWait(50 * time.Millisecond),
		nats.ReconnectJitter(0, 0), nats.PingInterval(attemptTimeout),
	}
	if n.Certificates.CAFile != "" {
		opts = append(opts, nats.RootCAs(n.Certificates.CAFile))
	}
	conn, err := nats.Connect(n.URL(), opts...)
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn)
}

// ready checks that JetStream answers, which in a cluster takes a leader.
func (n *NATS) ready() error {
	js, err := n.dial()
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	return briefly(func(ctx context.Context) error {
		_, err := js.AccountInfo(ctx)
		return err
	})
}

// Leader waits until a stream in a cluster has a leader, and returns it.
func (n *NATS) Leader(stream string) *Server {
	n.t.Helper()
	js := n.Connect()
	defer js.Conn().Close()
	leader := -1
	Eventually(n.t, "a leader of "+stream, func() bool {
		_ = briefly(func(ctx context.Context) error {
			found, err := js.Stream(ctx, stream)
			if err == nil && found.CachedInfo().Cluster != nil {
				leader = slices.Index(addresses(n.Servers), found.CachedInfo().Cluster.Leader)
			}
			return err
		})
		return leader >= 0
	})
	return n.Servers[leader]
}

// Streams describes every stream, those of buckets too, by name.
func Streams(t T, js jetstream.JetStream) map[string]*jetstream.StreamInfo {
	t.Helper()
	streams, list := map[string]*jetstream.StreamInfo{}, js.ListStreams(t.Context())
	for info := range list.Info() {
		streams[info.Config.Name] = info
	}
	Check(t, list.Err())
	return streams
}
