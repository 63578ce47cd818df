package fleet

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// deafTimeout is how long a process may hear no heartbeat, not even its own, before it takes its mirror to be cut off.
const deafTimeout = 2 * store.MemberTimeout

var errDeaf = errors.New("no heartbeat has come back from NATS")

// mirror is a process's live copy of the tables that work is dealt from.
type mirror struct {
	// changed is raised when a view might differ from the last.
	changed pace.Signal
	// heard is raised at each heartbeat.
	heard pace.Signal

	mu          sync.Mutex
	loading     int // tables whose present values have not all arrived
	listeners   map[string]compiled
	connections map[string]listener.Connection
	cursors     map[string]cursor.Cursor
	catalogs    map[string]store.Catalog
	members     map[string]store.Entry[store.Member]
	// now is the time of the newest heartbeat, so that no clock but the NATS server's decides who is alive.
	now time.Time
}

type compiled struct {
	store.Listener
	config *listener.Config
}

func newMirror() *mirror {
	return &mirror{
		changed: pace.NewSignal(), heard: pace.NewSignal(), loading: 5,
		listeners: map[string]compiled{}, connections: map[string]listener.Connection{}, cursors: map[string]cursor.Cursor{},
		catalogs: map[string]store.Catalog{}, members: map[string]store.Entry[store.Member]{},
	}
}

func (m *mirror) run(ctx context.Context, s *store.Store) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return follow(ctx, m, s.Listeners, m.setListener) })
	group.Go(func() error { return follow(ctx, m, s.Connections, keepIn(m.connections)) })
	group.Go(func() error { return follow(ctx, m, s.Catalogs, keepIn(m.catalogs)) })
	group.Go(func() error { return follow(ctx, m, s.Cursors, m.setCursor) })
	group.Go(func() error { return follow(ctx, m, s.Members, m.setMember) })
	group.Go(func() error { return m.listen(ctx) })
	return group.Wait()
}

// listen fails when heartbeats stop arriving on a connection that seems fine: their bucket or its watcher is gone.
func (m *mirror) listen(ctx context.Context) error {
	for {
		select {
		case <-m.heard:
		case <-time.After(deafTimeout):
			return errDeaf
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// follow passes a table's updates to set, which reports whether they matter.
func follow[T any](ctx context.Context, m *mirror, table store.Table[T], set func(store.Update[T]) bool) error {
	locked := func(step func() bool) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if step() {
			m.changed.Raise()
		}
		return nil
	}
	unreadable := map[string]bool{} // a newer replica writes its heartbeat every second
	return table.Watch(ctx, func(u store.Update[T]) error {
		if u.Err != nil {
			if !unreadable[u.Key] {
				slog.Error("leaving stored data alone", "error", u.Err)
			}
			u.Deleted, unreadable[u.Key] = true, true
		}
		return locked(func() bool { return set(u) })
	}, func() error {
		return locked(func() bool { m.loading--; return true })
	})
}

func keepIn[T any](values map[string]T) func(store.Update[T]) bool {
	return func(u store.Update[T]) bool {
		if values[u.Key] = u.Value; u.Deleted {
			delete(values, u.Key)
		}
		return true
	}
}

func (m *mirror) setListener(u store.Update[store.Listener]) bool {
	delete(m.listeners, u.Key)
	if !u.Deleted && u.Value.Phase == store.Live {
		if config, err := u.Value.Compile(); err != nil {
			slog.Error("cannot run a stored listener; apply it again", "listener", u.Key, "error", err)
		} else {
			m.listeners[u.Key] = compiled{u.Value, config}
		}
	}
	return true
}

func (m *mirror) setCursor(u store.Update[cursor.Cursor]) bool {
	old, known := m.cursors[u.Key]
	if now := u.Value; known && !u.Deleted && old.Era == now.Era && old.LastJob == now.LastJob && len(old.Jobs) == len(now.Jobs) {
		return false // only its positions moved
	}
	return keepIn(m.cursors)(u)
}

func (m *mirror) setMember(u store.Update[store.Member]) bool {
	old, known := m.members[u.Key]
	if u.Deleted {
		delete(m.members, u.Key)
		return known
	}
	m.members[u.Key] = u.Entry
	m.heard.Raise()
	// Heartbeats arrive in the order of their writing, so this also follows a server clock that was set back.
	m.now = u.Written
	count := len(m.members)
	maps.DeleteFunc(m.members, func(_ string, e store.Entry[store.Member]) bool {
		return !store.Alive(e.Written, m.now) || !store.Alive(m.now, e.Written)
	})
	return !known || len(m.members) != count || !slices.Equal(old.Value.Declines, u.Value.Declines)
}

// view is the present state for one replica. It is not ok until everything is loaded.
func (m *mirror) view(self store.Member) (v View, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, joined := m.members[self.Key()]; m.loading > 0 {
		return View{}, false
	} else if !joined {
		v.Members = append(v.Members, self)
	}
	v.Self = self.ID
	for _, entry := range m.members {
		if entry.Value.Service == self.Service {
			v.Members = append(v.Members, entry.Value)
		}
	}
	slices.SortFunc(v.Members, func(a, b store.Member) int { return strings.Compare(a.ID, b.ID) })
	for _, name := range slices.Sorted(maps.Keys(m.listeners)) {
		l := m.listeners[name]
		connection, connected := m.connections[l.Spec.Connection]
		if c, placed := m.cursors[l.Key()]; connected && placed {
			v.Listeners = append(v.Listeners, Listener{l.Listener, l.config, connection, m.catalogs[l.Key()], c})
		}
	}
	return v, true
}

// storeFull reports whether any replica is finding NATS full.
func (m *mirror) storeFull() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, entry := range m.members {
		if entry.Value.Full {
			return true
		}
	}
	return false
}
