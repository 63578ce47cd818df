package control

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// State is what a listener is doing.
type State string

// The states.
const (
	Starting     State = "starting"
	Snapshotting State = "snapshotting"
	Streaming    State = "streaming"
	Paused       State = "paused"
	Waiting      State = "waiting"
	Finished     State = "finished"
	Failed       State = "failed"
)

// States lists them.
var States = []State{Starting, Snapshotting, Streaming, Paused, Waiting, Finished, Failed}

// Status is how a listener is doing.
type Status struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Instance    string `json:"instance"`
	Captures    string `json:"captures"`
	State       State  `json:"state"`
	// Reason says why it is waiting or has failed, and what to do.
	Reason string `json:"reason"`
	// Warning says that the cursor is halfway to falling off the oplog, or further.
	Warning string `json:"warning,omitempty"`

	LagSeconds int64 `json:"lagSeconds"`
	// OplogHeadroomSeconds is how long until the cursor would fall off the oplog. It is null where that cannot be seen.
	OplogHeadroomSeconds *int64    `json:"oplogHeadroomSeconds"`
	CursorTime           time.Time `json:"cursorTime"`
	// Events is the last seq given out.
	Events          uint64  `json:"events"`
	EventsPerSecond float64 `json:"eventsPerSecond"`
	OpenErrors      uint64  `json:"openErrors"`
	// Skipped and MissingImages count since the replicas that are now at work took the listener up.
	Skipped       uint64 `json:"skipped"`
	MissingImages uint64 `json:"missingImages"`

	Readers []Reader `json:"readers"`
	Stages  []Stage  `json:"stages"`
	// Snapshots are those running or due, in order. LastSnapshot is the last that ran to its end.
	Snapshots    []Snapshot      `json:"snapshots"`
	LastSnapshot cursor.Finished `json:"lastSnapshot,omitzero"`
	// Subscribers is filled in by Control.Status and Control.AddSubscribers.
	Subscribers []bus.Subscriber `json:"subscribers,omitempty"`
}

// Reader is a replica that reads some of a listener's collections.
type Reader struct {
	ID          string           `json:"id"`
	Collections []namespace.Name `json:"collections"`
}

// Stage is one service's part in a listener.
type Stage struct {
	Service  store.Service `json:"service"`
	Replicas []string      `json:"replicas"`
	// Backlog is the number of frames waiting for it.
	Backlog         uint64  `json:"backlog"`
	EventsPerSecond float64 `json:"eventsPerSecond"`
}

// Snapshot is a job, with its progress once it has begun.
type Snapshot struct {
	cursor.Job
	Rows uint64 `json:"rows"`
	// Documents is the estimated total.
	Documents uint64 `json:"documents"`
}

// Status is one listener's.
func (c *Control) Status(ctx context.Context, name string) (Status, error) {
	entry, err := c.find(ctx, name)
	if err != nil {
		return Status{}, err
	}
	statuses, err := c.statuses(ctx, []store.Entry[store.Listener]{entry})
	if err != nil {
		return Status{}, err
	}
	c.AddSubscribers(ctx, statuses)
	return statuses[0], nil
}

// AddSubscribers fills in Subscribers, which takes requests for each listener. The rest of a status matters most when
// its stream is missing or has no leader, so a failure only leaves them out.
func (c *Control) AddSubscribers(ctx context.Context, statuses []Status) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range statuses {
		group.Go(func() error {
			subscribers, _ := c.Store.Conn.Subscribers(ctx, statuses[i].Name)
			statuses[i].Subscribers = slices.DeleteFunc(subscribers, func(s bus.Subscriber) bool { return s.Internal })
			return nil
		})
	}
	_ = group.Wait()
}

// Statuses are every listener's, by name. They take the same few requests however many there are.
func (c *Control) Statuses(ctx context.Context) ([]Status, error) {
	listeners, err := c.Store.Listeners.List(ctx)
	if err != nil {
		return nil, err
	}
	return c.statuses(ctx, listeners)
}

func (c *Control) statuses(ctx context.Context, listeners []store.Entry[store.Listener]) ([]Status, error) {
	var (
		cursors    map[string]cursor.Cursor
		catalogs   map[string]store.Catalog
		batches    map[string]store.Batched
		reports    map[string][]store.Report
		members    []store.Member
		openErrors map[string]uint64
		now        time.Time
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { cursors, err = c.Store.Cursors.Map(ctx); return err })
	group.Go(func() (err error) { catalogs, err = c.Store.Catalogs.Map(ctx); return err })
	group.Go(func() (err error) { batches, err = c.Store.Batches.Map(ctx); return err })
	group.Go(func() (err error) { reports, err = c.Store.Reports.Map(ctx); return err })
	group.Go(func() (err error) { members, now, err = c.Store.LiveMembers(ctx); return err })
	group.Go(func() (err error) { openErrors, err = failures.Counts(ctx, c.Store.Conn); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	statuses := make([]Status, len(listeners))
	for i, entry := range listeners {
		key := entry.Value.Key()
		statuses[i] = assess(facts{entry.Value, cursors[key], catalogs[key], members, reports, now})
		statuses[i].Events, statuses[i].OpenErrors = max(statuses[i].Events, batches[key].Events), openErrors[key]
		if headroom := statuses[i].OplogHeadroomSeconds; headroom != nil && statuses[i].State != Failed {
			statuses[i].Warning = oplogWarning(now.Sub(statuses[i].CursorTime), time.Duration(*headroom)*time.Second)
		}
	}
	return statuses, nil
}
