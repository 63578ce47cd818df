// Package fleet decides which replica does what, and runs this process's share.
//
// Each replica writes a heartbeat, watches the others', and deals the work by a pure function. There is no leader and
// no lock. Two replicas may briefly do the same work, which the services' fenced writes make harmless.
package fleet

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Node runs one replica of each of some services in this process.
type Node struct {
	conn     *bus.Conn
	id       string
	replicas []*replica

	mirror atomic.Pointer[mirror]
	ready  atomic.Bool
	full   atomic.Bool
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// NewID makes up an id for a replica: the host's name, and something random.
func NewID() string {
	host, _ := os.Hostname() // only a label
	return notInKey.ReplaceAllString(host, "-") + "-" + strings.ToLower(rand.Text()[:6])
}

// NewNode prepares the services. No other live process may have the same id.
func NewNode(conn *bus.Conn, id string, services ...Service) *Node {
	n := &Node{conn: conn, id: id}
	for _, service := range services {
		n.replicas = append(n.replicas, &replica{Service: service, node: n, urgent: pace.NewSignal(), meters: map[string]*Meter{}})
	}
	return n
}

// Run works until ctx ends, and then hands over. When NATS goes away, it waits and starts over from stored state.
func (n *Node) Run(ctx context.Context) {
	wait := pace.Backoff{Min: 50 * time.Millisecond, Max: 500 * time.Millisecond}
	for warned := false; ; {
		err := n.session(ctx)
		if ctx.Err() != nil {
			return
		}
		if n.ready.Swap(false) || !warned {
			slog.Warn("waiting for NATS", "reason", err)
			warned = true
			wait.Reset()
		}
		if wait.Sleep(ctx) != nil {
			return
		}
	}
}

// session lasts as long as the connection does.
func (n *Node) session(parent context.Context) error {
	ctx, cancel := n.conn.WhileConnected(parent)
	defer cancel()
	s, err := store.Open(ctx, n.conn)
	if err != nil {
		return err
	}
	m := newMirror()
	n.mirror.Store(m)
	group, ctx := errgroup.WithContext(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	for _, r := range n.replicas {
		r.tasks = nil
		running.Go(func() {
			if r.beat(ctx, s); parent.Err() != nil {
				r.leave(parent, s)
			}
		})
	}
	group.Go(func() error { return m.run(ctx, s) })
	group.Go(func() error { return n.deal(ctx, s, m, &running) })
	return group.Wait()
}

func (n *Node) deal(ctx context.Context, s *store.Store, m *mirror, running *sync.WaitGroup) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-m.changed:
		}
		for _, r := range n.replicas {
			if view, loaded := m.view(store.Member{Service: r.Name, ID: n.id}); loaded {
				r.reconcile(ctx, s, view, running)
				n.ready.Store(true)
			}
		}
	}
}

func (n *Node) storeFull() bool { return n.full.Load() || n.mirror.Load().storeFull() }

// Ready reports whether the node is connected and has dealt its work.
func (n *Node) Ready() bool { return n.ready.Load() && n.conn.NATS.IsConnected() }

// Reports are what each of the node's services has to say now.
func (n *Node) Reports() map[store.Service][]store.Report {
	reports := map[store.Service][]store.Report{}
	for _, r := range n.replicas {
		_, reports[r.Name] = r.state()
	}
	return reports
}
