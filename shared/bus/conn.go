// Package bus is mongocdc's use of JetStream: the connection, each listener's streams, fenced writes, trimming
// and back-pressure.
package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	neturl "net/url"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/secret"
)

// Options say how to reach NATS.
type Options struct {
	URL string
	// Name is how the connection shows in the server's monitoring.
	Name string

	User, Password, Token string
	// Credentials, NKey, Cert, Key and CA are paths of files.
	Credentials, NKey, Cert, Key, CA string

	// Replicas is the number of copies of each new stream. Zero is three on a cluster, and one otherwise.
	Replicas int
}

// ErrDisconnected ends the work that was under way when the connection broke.
var ErrDisconnected = errors.New("the connection to NATS was lost")

// Conn is a connection that comes back by itself, for ever.
type Conn struct {
	NATS      *nats.Conn
	JetStream jetstream.JetStream
	replicas  int

	mu      sync.Mutex
	link    context.Context // ends when the connection breaks
	endLink context.CancelFunc
}

// Connect tries once to reach NATS, and explains a failure.
func Connect(o Options) (*Conn, error) {
	c := &Conn{replicas: o.Replicas}
	c.link, c.endLink = context.WithCancel(context.Background())
	options, err := o.credentials()
	if err != nil {
		return nil, err
	}
	c.NATS, err = nats.Connect(o.URL, append(options,
		nats.Name(o.Name),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectBufSize(-1), // a write fails now, and does not surface minutes later
		nats.SyncQueueLen(4096),   // each listener has such a queue, and the default takes 512 KB
		nats.PingInterval(5*time.Second),
		nats.FlusherTimeout(10*time.Second),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.breakLink() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("NATS", "error", err) }),
	)...)
	if err != nil {
		return nil, explainConnect(o.URL, err)
	}
	if c.replicas == 0 {
		c.replicas = 1
		if c.NATS.ConnectedClusterName() != "" {
			c.replicas = 3
		}
	}
	if c.JetStream, err = jetstream.New(c.NATS, jetstream.WithDefaultTimeout(requestTimeout)); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (o Options) credentials() ([]nats.Option, error) {
	var options []nats.Option
	if o.User != "" {
		options = append(options, nats.UserInfo(o.User, o.Password))
	}
	if o.Token != "" {
		options = append(options, nats.Token(o.Token))
	}
	if o.Credentials != "" {
		options = append(options, nats.UserCredentials(o.Credentials))
	}
	if o.Cert != "" {
		options = append(options, nats.ClientCert(o.Cert, o.Key))
	}
	if o.CA != "" {
		options = append(options, nats.RootCAs(o.CA))
	}
	if o.NKey == "" {
		return options, nil
	}
	nkey, err := nats.NkeyOptionFromSeed(o.NKey)
	return append(options, nkey), err
}

func explainConnect(url string, err error) error {
	url = secret.RedactURI(url)
	if errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("NATS at %s refused the credentials; give --nats-user and --nats-password, --nats-token or --nats-creds: %w", url, err)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("cannot trust NATS at %s (%w); give its authority with --nats-ca, and use a host name that its certificate has", url, err)
	}
	if _, malformed := errors.AsType[*neturl.Error](err); malformed { // its text would repeat a password
		return fmt.Errorf("%s is not a NATS URL; write it as nats://host:4222", url)
	}
	return fmt.Errorf("cannot reach NATS at %s (%w); start `mongocdc run`, or point --nats at your server", url, err)
}

func (c *Conn) breakLink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLink()
	c.link, c.endLink = context.WithCancel(context.Background())
}

// WhileConnected returns a context that also ends, with the cause ErrDisconnected, when the connection next breaks.
// Starting over from stored state is quicker and simpler than waiting for consumers to notice.
func (c *Conn) WhileConnected(ctx context.Context) (context.Context, context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.link, func() { cancel(ErrDisconnected) })
	return ctx, func() { stop(); cancel(nil) }
}

// Replicas is the number of copies that a new stream or bucket gets.
func (c *Conn) Replicas() int { return c.replicas }

// MaxPayload is the most that one message may hold beside mongocdc's headers.
func (c *Conn) MaxPayload() int { return int(c.NATS.MaxPayload()) - headerRoom }

// MaxPage is the most bytes that a page may have on this server.
func (c *Conn) MaxPage() int { return min(page.MaxBytes, c.MaxPayload()) }

// Close ends the connection.
func (c *Conn) Close() { c.NATS.Close() }
