package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

// A replica that starts or stops says so at once. One that is killed or frozen loses its work at the first heartbeat
// of another that is MemberTimeout later than its own last, so within the sum of these two.
const (
	// HeartbeatInterval is how often a replica writes its Member.
	HeartbeatInterval = time.Second
	// MemberTimeout is how long a silent replica keeps its work.
	MemberTimeout = 5 * time.Second
)

// Service is the name of a kind of replica, and of its command.
type Service string

// The services that work on listeners.
const (
	Reader          Service = "reader"
	Snapshotter     Service = "snapshotter"
	EnvelopeBuilder Service = "envelope-builder"
	Batcher         Service = "batcher"
	Courier         Service = "courier"
)

// Services lists them in the order that events pass through.
var Services = []Service{Reader, Snapshotter, EnvelopeBuilder, Batcher, Courier}

// Member is the heartbeat of one replica of one service.
type Member struct {
	Service Service `json:"service"`
	ID      string  `json:"id"`
	// Declines are the keys of the listeners whose MongoDB this replica cannot use.
	Declines []string `json:"declines,omitempty"`
	// Full says that NATS had no room for a write, which makes batchers remove acknowledged pages early.
	Full bool `json:"full,omitempty"`
}

// Key names the replica.
func (m Member) Key() string { return string(m.Service) + "." + m.ID }

// Alive reports whether a heartbeat is recent. Both times are the NATS server's.
func Alive(heartbeat, now time.Time) bool { return now.Sub(heartbeat) < MemberTimeout }

// LiveMembers are the replicas that are alive now, by the NATS server's clock, which it also returns.
func (s *Store) LiveMembers(ctx context.Context) (live []Member, now time.Time, err error) {
	bucket, err := s.Conn.Stream(ctx, "KV_"+s.Members.kv.Bucket())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, time.Now(), nil
	} else if err != nil {
		return nil, now, err
	}
	now = bucket.CachedInfo().TimeStamp
	entries, err := s.Members.List(ctx)
	for _, entry := range entries {
		if Alive(entry.Written, now) {
			live = append(live, entry.Value)
		}
	}
	return live, now, err
}

// Report is what one replica says of its work on one listener. Each service fills in what it knows.
type Report struct {
	// Listener is a Listener.Key.
	Listener string     `json:"listener"`
	Era      cursor.Era `json:"era"`
	// Working is set once the replica has everything that it needs, and has begun.
	Working bool `json:"working,omitempty"`
	// Problem is why it is not getting on. Failed says that it takes a person to solve.
	Problem string `json:"problem,omitempty"`
	Failed  bool   `json:"failed,omitempty"`

	// Events counts what this replica has passed on since it took up the listener, and Rate is that per second.
	Events uint64  `json:"events,omitempty"`
	Rate   float64 `json:"rate,omitempty"`
	// LagSeconds is the age of the input that it is working on, and Backlog the number of messages waiting.
	LagSeconds int64  `json:"lagSeconds,omitempty"`
	Backlog    uint64 `json:"backlog,omitempty"`
	// Skipped counts the documents that were announced instead of delivered.
	Skipped uint64 `json:"skipped,omitempty"`

	// Slots are a reader's share.
	Slots cursor.Slots `json:"slots,omitzero"`
	// OplogStart is the time of the oplog's oldest entry, where a reader may see it.
	OplogStart time.Time `json:"oplogStart,omitzero"`
	// MissingImages counts events that lacked a pre- or post-image that was asked for.
	MissingImages uint64 `json:"missingImages,omitempty"`

	// Seq is the last that the envelope-builder gave out, and Snapshot its view of the last snapshot that it worked on.
	Seq      uint64           `json:"seq,omitempty"`
	Snapshot SnapshotProgress `json:"snapshot,omitzero"`
}

// SnapshotProgress is how many rows of a snapshot have become events.
type SnapshotProgress struct {
	Job  cursor.JobID `json:"job"`
	Rows uint64       `json:"rows"`
	// Documents is the estimated total.
	Documents uint64 `json:"documents"`
}
