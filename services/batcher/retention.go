package batcher

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/page"
)

// retention removes pages, and the large records that go with them. The server never does.
type retention struct {
	*batcher
	records *bus.Records
	mu      sync.Mutex // one sweep at a time
	// waiting belongs to the flight.
	waiting bool
}

func newRetention(ctx context.Context, b *batcher) (*retention, error) {
	records, err := b.Store.Conn.Records(ctx, b.Pipe())
	return &retention{batcher: b, records: records}, err
}

// run removes pages as they age, and early whenever NATS is out of room.
func (r *retention) run(ctx context.Context) error {
	interval := min(max(r.Spec.Retention.Age/4, time.Second), 30*time.Second)
	swept := time.Now()
	return pace.Every(ctx, time.Second, func() error {
		if time.Since(swept) < interval {
			return r.relieve(ctx)
		}
		swept = time.Now()
		_, err := r.sweep(ctx, r.Spec.Retention.Bytes)
		return err
	})
}

// relieve gives up every acknowledged page if any replica is finding NATS full.
func (r *retention) relieve(ctx context.Context) (err error) {
	if r.StoreFull() {
		_, err = r.sweep(ctx, 0)
	}
	return err
}

// makeRoom returns the bytes in use after a sweep, and says who is in the way if they are still too many.
func (r *retention) makeRoom(ctx context.Context) (uint64, error) {
	u, err := r.sweep(ctx, r.Spec.Retention.Bytes)
	if full := u.bytes >= r.Spec.Retention.Bytes; full && u.stuck {
		r.Trouble(u.blame(r.Spec))
		r.waiting = true
	} else if !full && r.waiting && err == nil {
		r.Working()
		r.waiting = false
	}
	return u.bytes, err
}

// usage is the outcome of a sweep.
type usage struct {
	bytes uint64
	// stuck says that room was needed and nothing could be removed, because of the slowest subscribers.
	stuck   bool
	slowest []string
}

func (u usage) blame(l listener.Listener) error {
	full := fmt.Sprintf("its pages fill retention.bytes (%s)", humanize.Bytes(l.Retention.Bytes))
	if len(u.slowest) == 0 {
		return fmt.Errorf("%s, and it has no durable subscriber to acknowledge them; add one under subscribers, or set retention.whenFull: drop-oldest", full)
	}
	return fmt.Errorf("%s, and the subscriber %s has not acknowledged the oldest; get it going, remove its consumer, or raise the limit",
		full, strings.Join(u.slowest, " and "))
}

// sweep removes the pages that may go and are old, and as many more as bring the rest well under limit.
func (r *retention) sweep(ctx context.Context, limit uint64) (usage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := r.published.Load()
	state, bytes, err := r.measure(ctx, at)
	aged := state.Msgs > 0 && time.Since(state.FirstTime) > r.Spec.Retention.Age
	if err != nil || state.Msgs == 0 || !aged && bytes < limit {
		return usage{bytes: bytes}, err
	}
	subscribers, err := r.Store.Conn.Subscribers(ctx, r.Spec.Name)
	if err != nil {
		return usage{}, err
	}
	acknowledged, slowest := floor(subscribers, state.LastSeq)
	var through uint64
	if aged {
		if through, err = r.lastAged(ctx, state); err != nil {
			return usage{}, err
		}
		through = min(through, acknowledged)
	}
	if bytes >= limit {
		needed := state.FirstSeq + uint64(float64(state.Msgs)*float64(bytes-limit/10*9)/float64(bytes))
		if r.Spec.Retention.WhenFull != listener.DropOldest || limit == 0 {
			needed = min(needed, acknowledged)
		}
		through = max(through, needed)
	}
	// The last page may go only once the table has its position.
	if through = min(through, at.seq); through == at.seq && r.save(ctx, at.Batched) != nil {
		through--
	}
	if through < state.FirstSeq {
		return usage{bytes, true, slowest}, nil
	}
	if err := r.pages.Purge(ctx, jetstream.WithPurgeSequence(through+1)); err != nil {
		return usage{}, bus.Explain(err)
	}
	_, bytes, err = r.measure(ctx, at)
	return usage{bytes: bytes}, err
}

// floor is the sequence up to which every durable consumer has acknowledged, and who is at it.
// Without a subscriber, nothing counts as acknowledged.
func floor(subscribers []bus.Subscriber, last uint64) (acknowledged uint64, slowest []string) {
	if !slices.ContainsFunc(subscribers, func(s bus.Subscriber) bool { return !s.Internal }) {
		return 0, nil
	}
	acknowledged = last
	for _, s := range subscribers {
		if s.Acknowledged < acknowledged {
			acknowledged, slowest = s.Acknowledged, nil
		}
		if s.Acknowledged == acknowledged && acknowledged < last {
			slowest = append(slowest, s.Name)
		}
	}
	return acknowledged, slowest
}

// measure removes the records of pages that are gone, and counts the bytes of what is left.
func (r *retention) measure(ctx context.Context, at *position) (jetstream.StreamState, uint64, error) {
	pages, err := r.Store.Conn.Stream(ctx, page.Stream(r.Spec.Name))
	if err != nil {
		return jetstream.StreamState{}, 0, err
	}
	state := pages.CachedInfo().State
	records, err := r.records.Sweep(ctx, func() (uint64, error) {
		if state.Msgs == 0 {
			return at.Events + 1, nil
		}
		first, err := readStamp(ctx, pages, state.FirstSeq)
		return first.firstSeq, err
	}, at.Events)
	return state, state.Bytes + records, err
}

// lastAged is the last sequence older than retention.age. A consumer that starts at that time begins just after it.
func (r *retention) lastAged(ctx context.Context, state jetstream.StreamState) (uint64, error) {
	cutoff := time.Now().Add(-r.Spec.Retention.Age)
	if state.LastTime.Before(cutoff) {
		return state.LastSeq, nil
	}
	probe, err := r.pages.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &cutoff,
		AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Second, MemoryStorage: true, Replicas: 1,
	})
	if err != nil {
		return 0, bus.Explain(err)
	}
	return min(probe.CachedInfo().Delivered.Stream, state.LastSeq), nil
}
