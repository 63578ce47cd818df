package simulation

import (
	"sync"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// configs has a listener for each subset of the selectable collections. The first names none, and so captures all.
var configs = sync.OnceValue(func() (all []*listener.Config) {
	for subset := range 1 << len(selectable) {
		spec := listener.Listener{
			Name: "orders", Fields: []string{"after", "source.wallTime"}, PageSize: 2 + subset,
			Properties: map[string]string{"snapshot.mode": string(listener.WhenNeeded)},
		}
		for i, ns := range selectable {
			if subset>>i&1 == 1 {
				spec.Collections = append(spec.Collections, ns.Collection())
			}
		}
		config, err := listener.Compile(spec, "shop")
		if err != nil {
			panic(err)
		}
		all = append(all, config)
	}
	return all
})

var cluster = cursor.Cluster{ID: "simulated"}

// create is the first `apply`.
func (w *world) create() {
	config := pick(w.scheduler, configs())
	w.setListener(settings{store.Listener{Spec: config.Listener, Instance: "sim", Phase: store.Live, Generation: 1}, config})
	must(w.changeCursor(func(c *cursor.Cursor) error {
		c.Generation = 1
		c.Place(w.mongo.now(), cluster, "", &cursor.Request{Reason: cursor.ReasonInitial})
		return nil
	}))
	w.changes.append(bus.Frames, frame.Marker(w.cursor), nil)
	w.history.inForce = 1
	w.subscriber.startAt(w.cursor.Origin.Start.ClusterTime().T)
}

func (w *world) setListener(l settings) {
	w.listener = l
	w.listenerRevision++
	w.history.noteListener(l, len(w.mongo.oplog))
	w.record("the listener", "generation %d captures %v", l.Generation, l.Spec.Collections)
}

// command starts one of the things that people do. It runs beside the others, and may die half-way.
func (w *world) command() {
	run, tried := pick(w.scheduler, []func(*process){
		w.edit, w.edit, w.edit, w.backfill, w.backfill, w.backfill, w.cancel, w.resetToNow, w.resetToTime, w.rollOplog, w.purgePages,
	}), false
	w.spawn(&host{name: "an operator", speed: maxSpeed}, func(p *process) {
		if !tried {
			tried = true
			run(p)
		}
	})
}

// edit is `apply` with other collections. A listener that names none stays so.
func (w *world) edit(p *process) {
	old := w.listener
	next := old
	if _, named := old.config.Selection.Named(); named {
		next.config = pick(w.scheduler, configs()[1:])
	}
	next.Spec, next.Generation = next.config.Listener, old.Generation+1
	next.Backfill = control.BackfillAfterEdit(old.config, next.config, control.Added(old.config, next.config, nil))
	w.align(p, old)
	swapped := false
	p.write(func() {
		if swapped = w.listener.Generation == old.Generation; swapped {
			w.setListener(next)
		}
	})
	if swapped {
		w.announce(p, next)
	}
}

func (w *world) announce(p *process, l settings) {
	w.publishChanges(p, frame.Marker(w.align(p, l)), nil)
}

func (w *world) backfill(p *process) {
	request := cursor.Request{Reason: cursor.ReasonRequested}
	if ns := pick(w.scheduler, allCollections); w.listener.config.Selection.Includes(ns) {
		request.Namespaces = []namespace.Name{ns}
	}
	w.editCursor(p, func(c *cursor.Cursor) { c.Enqueue(request) })
}

func (w *world) cancel(p *process) {
	w.editCursor(p, func(c *cursor.Cursor) {
		if len(c.Jobs) > 0 {
			c.Remove(pick(w.scheduler, c.Jobs).ID)
			w.history.forgetCopy()
		}
	})
}

func (w *world) resetToNow(p *process) {
	l, start := w.listener, w.mongo.now()
	w.editCursor(p, func(c *cursor.Cursor) {
		c.Align(l.Generation, l.Backfill)
		c.SkipAhead(start, cluster, cursor.GapReset, &cursor.Request{Reason: cursor.GapReset})
	})
	w.announce(p, l)
}

// gapRewind lets the subscriber tell the reset after which it is owed changes that it has had.
const gapRewind = "rewind"

func (w *world) resetToTime(p *process) {
	l, now := w.listener, w.mongo.now().ClusterTime().T
	start := startOf(now - w.Uint32N(min(now-w.mongo.lostThrough, 20)))
	w.editCursor(p, func(c *cursor.Cursor) {
		c.Align(l.Generation, l.Backfill)
		c.Place(start, cluster, gapRewind, nil)
		w.history.rewound = true
		w.history.forgetCopy()
	})
	w.announce(p, l)
}

func (w *world) editCursor(p *process, edit func(*cursor.Cursor)) {
	p.write(func() {
		must(w.changeCursor(func(c *cursor.Cursor) error {
			edit(c)
			return nil
		}))
	})
}

// rollOplog loses all but the newest of the history.
func (w *world) rollOplog(*process) {
	w.mongo.lostThrough = max(w.mongo.lostThrough, w.mongo.clock-min(w.mongo.clock, 1+w.Uint32N(4)))
	w.record("MongoDB", "loses its history through %d", w.mongo.lostThrough)
}

// purgePages is what retention does: the last page goes only once the table has its position.
func (w *world) purgePages(*process) {
	if last := w.pages.newest(pagesTopic); last.Last != 0 {
		w.saveBatched(last.header)
		w.pages.trim(pagesTopic, last.Last+1)
	}
}
