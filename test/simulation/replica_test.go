package simulation

import (
	"fmt"
	"strings"
	"sync"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/services/reader"
	"github.com/mongocdc/mongocdc/services/snapshotter"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// replica is one process of one service. It deals from its own view of the buckets, each of which may be behind.
type replica struct {
	fleet.Service
	host
	world *world
	work  func(*task)
	// member says that its heartbeat has not run out.
	member bool

	listener settings
	cursor   cursor.Cursor
	// members are the ids of the service's live replicas, joined by spaces.
	members string
	// The revisions are those that the view has seen.
	listenerRevision, jobsRevision, membersRevision int

	task *task
}

// task is fleet.Task: a replica's work under one era and one share.
type task struct {
	*process
	*world
	settings settings
	era      cursor.Era
	share    fleet.Share
	latest   cursor.Cursor
}

func (w *world) startReplicas() {
	for _, service := range []struct {
		fleet.Service
		work func(*task)
	}{
		{reader.Service, read}, {snapshotter.Service, snapshot}, {envelopebuilder.Service, build}, {batcher.Service, batch},
	} {
		first := w.IntN(4)
		for id := range 1 + w.IntN(3) {
			r := &replica{Service: service.Service, world: w, work: service.work, member: true, listener: w.listener, cursor: w.cursor}
			r.host = host{name: fmt.Sprint(r.Name, "-", first+id), speed: pick(w.scheduler, []int{2, maxSpeed, maxSpeed})}
			w.replicas = append(w.replicas, r)
			w.spawn(&host{name: r.name, speed: pick(w.scheduler, []int{1, 4, maxSpeed})}, r.watch)
		}
	}
	w.membersRevision++
}

// watch keeps the view up to date, one bucket at a time.
func (r *replica) watch(p *process) {
	w := r.world
	behind := func() bool {
		return !r.frozen && (r.listenerRevision != w.listenerRevision || r.jobsRevision != w.jobsRevision || r.membersRevision != w.membersRevision)
	}
	for {
		p.await(behind)
		if r.members == "" || !w.oneIn(4) {
			r.members, r.membersRevision = "", w.membersRevision
			for _, other := range w.replicas {
				if other.Name == r.Name && (other.member || other == r) {
					r.members += other.name + " "
				}
			}
		}
		if !w.oneIn(4) {
			r.listener, r.listenerRevision = w.listener, w.listenerRevision
		}
		if !w.oneIn(4) {
			r.cursor, r.jobsRevision = w.cursor, w.jobsRevision
		}
		r.reconcile()
	}
}

func (r *replica) reconcile() {
	share, mine := r.share()
	era := cursor.Era{Epoch: r.cursor.Epoch, Generation: r.listener.Generation}
	if t := r.task; t != nil && (!mine || t.era != era || t.share != share) {
		t.stop()
		r.task = nil
	}
	if mine && r.task == nil {
		t := &task{world: r.world, settings: r.listener, era: era, share: share}
		t.process, r.task = r.world.spawn(&r.host, func(*process) { r.work(t) }), t
	}
	if mine {
		r.task.latest = r.cursor
	}
}

// dealt remembers the shares of views that recur, since dealing would otherwise take a third of the time.
var dealt sync.Map

func (r *replica) share() (share fleet.Share, mine bool) {
	type situation struct {
		self, members string
		config        *listener.Config
		job           cursor.JobID
	}
	job, _ := r.cursor.Running()
	key := situation{r.name, r.members, r.listener.config, job.ID}
	shares, known := dealt.Load(key)
	if !known {
		view := fleet.View{Self: r.name, Listeners: []fleet.Listener{{Listener: r.listener.Listener, Config: key.config, Cursor: r.cursor, Catalog: catalog}}}
		for _, id := range strings.Fields(r.members) {
			view.Members = append(view.Members, store.Member{Service: r.Name, ID: id})
		}
		shares = r.Deal(view)
		dealt.Store(key, shares)
	}
	share, mine = shares.(map[string]fleet.Share)[r.listener.Key()]
	return share, mine
}

// catalog is out of date on purpose: the other collections are in slots that count as empty.
var catalog = store.NewCatalog(selectable[:2])

// disturb crashes, freezes or wakes a replica, or has the others take it for dead while it works on.
func (w *world) disturb(r *replica) {
	switch {
	case r.frozen || !r.member:
		w.record(r.name, "is back")
		r.setAlive(true)
	case w.oneIn(3) && r.task != nil:
		w.record(r.name, "crashes")
		w.seen.add("crash")
		r.task.stop()
		r.task = nil
		r.reconcile()
	case w.oneIn(3):
		w.record(r.name, "loses its heartbeat")
		r.member = false
		w.membersRevision++
	default:
		w.record(r.name, "freezes")
		r.setAlive(false)
	}
}

func (r *replica) setAlive(alive bool) {
	if r.frozen == alive || r.member != alive {
		r.frozen, r.member = !alive, alive
		r.world.membersRevision++
	}
}

// current is fleet.Task.Current.
func (t *task) current() cursor.Cursor {
	stored := t.align(t.process, t.settings)
	if stored.Era != t.era {
		t.superseded()
	}
	return stored
}

// superseded waits for the view to catch up, which ends the task.
func (t *task) superseded() {
	t.trace("is superseded")
	t.await(func() bool { return false })
}
