package fleet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Service is one kind of work on listeners.
type Service struct {
	Name store.Service
	// Deal returns this replica's shares, by listener key. It is a pure function of the view.
	Deal func(View) map[string]Share
	// Work does one share until ctx ends, or returns nil if there is nothing more to do. It is called again after
	// an error, and nothing that it starts may outlive it.
	Work func(context.Context, *Task) error
}

// replica is one service within a node.
type replica struct {
	Service
	node *Node
	// urgent makes the next heartbeat go out now.
	urgent pace.Signal
	// tasks belongs to the node's dealing goroutine.
	tasks map[string]*Task

	mu     sync.Mutex
	meters map[string]*Meter
}

// reconcile starts and stops tasks until they match the view. It waits for none of them, so one that is slow to stop
// holds up no other listener.
func (r *replica) reconcile(ctx context.Context, s *store.Store, view View, running *sync.WaitGroup) {
	shares := r.Deal(view)
	next := map[string]*Task{}
	for _, l := range view.Listeners {
		share, mine := shares[l.Key()]
		if !mine {
			continue
		}
		task := r.tasks[l.Key()]
		if task == nil || !task.serves(l, share) {
			task = r.start(ctx, &Task{Listener: l, Share: share, Store: s}, task, running)
		}
		task.setLatest(l.Cursor)
		next[l.Key()] = task
	}
	for key, task := range r.tasks {
		if next[key] != task {
			task.cancel()
		}
	}
	r.tasks = next
	r.mu.Lock()
	defer r.mu.Unlock()
	had := len(r.meters)
	if maps.DeleteFunc(r.meters, func(key string, _ *Meter) bool { return next[key] == nil }); len(r.meters) != had {
		r.urgent.Raise()
	}
}

// start runs a task once its predecessor, if any, has ended.
func (r *replica) start(ctx context.Context, task, predecessor *Task, running *sync.WaitGroup) *Task {
	task.Self, task.node, task.latest = r.node.id, r.node, task.Cursor
	task.Log = slog.With("service", r.Name, "listener", task.Spec.Name)
	task.Jobs, task.done, task.Meter = pace.NewSignal(), make(chan struct{}), r.meter(task)
	ctx, task.cancel = context.WithCancel(ctx)
	running.Go(func() {
		defer close(task.done)
		if predecessor != nil {
			<-predecessor.done
		}
		if task.Report().Era != task.era() {
			task.setState(false, nil) // what held before an edit says nothing about now
		}
		task.Update(func(report *store.Report) { report.Era, report.Slots = task.era(), task.Share.Slots })
		r.urgent.Raise()
		task.run(ctx, r.Work)
	})
	return task
}

func (r *replica) meter(task *Task) *Meter {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meters[task.Key()] == nil {
		r.meters[task.Key()] = &Meter{log: task.Log, urgent: r.urgent, sampled: time.Now(), report: store.Report{Listener: task.Key()}}
	}
	return r.meters[task.Key()]
}

// state is the replica's heartbeat and its reports.
func (r *replica) state() (store.Member, []store.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	member := store.Member{Service: r.Name, ID: r.node.id}
	reports := make([]store.Report, 0, len(r.meters))
	for _, key := range slices.Sorted(maps.Keys(r.meters)) {
		meter := r.meters[key]
		reports = append(reports, meter.Report())
		member.Full = member.Full || meter.troubled(fault.Full)
		if meter.troubled(fault.Unreachable) {
			member.Declines = append(member.Declines, key)
		}
	}
	return member, reports
}

// beat keeps the replica's keys alive until ctx ends. A failed write is simply made again next time: work goes on
// without heartbeats, since two replicas on one share harm nothing.
func (r *replica) beat(ctx context.Context, s *store.Store) {
	var written []store.Report
	var writtenAt time.Time
	for {
		member, reports := r.state()
		attempt, cancel := context.WithTimeout(ctx, 2*store.HeartbeatInterval)
		err := s.Members.Post(attempt, member.Key(), member)
		if err == nil && (!slices.Equal(reports, written) || time.Since(writtenAt) > store.StatusTTL/3) {
			if err = s.Reports.Post(attempt, member.Key(), reports); err == nil {
				written, writtenAt = reports, time.Now()
			}
		}
		cancel()
		r.node.full.Store(fault.Is(err, fault.Full) || member.Full)
		// The short sleep gathers the news of many listeners into one write.
		if r.urgent.Wait(ctx, store.HeartbeatInterval) != nil || pace.Sleep(ctx, 10*time.Millisecond) != nil {
			return
		}
	}
}

// leave tells the others at once, without waiting for the tasks to end. If that fails, they notice the silence instead.
func (r *replica) leave(ctx context.Context, s *store.Store) {
	ctx, cancel := Grace(ctx)
	defer cancel()
	_ = s.Members.Delete(ctx, store.Member{Service: r.Name, ID: r.node.id}.Key())
}
