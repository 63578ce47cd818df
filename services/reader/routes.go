package reader

import (
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// maxRoutes bounds the cache under a stream of ever new names, such as temporary collections.
const maxRoutes = 1 << 16

// routes tells which events are this reader's to publish. The stream's own filter only saves work.
type routes struct {
	selection listener.Selection
	slots     cursor.Slots
	positions cursor.Positions
	known     map[namespace.Name]route
}

type route struct {
	selected, mine bool
	// published is how far the collection's slot had come when the stream was opened.
	published cursor.Token
}

func (r *routes) of(ns namespace.Name) route {
	found, ok := r.known[ns]
	if !ok {
		if r.known == nil || len(r.known) >= maxRoutes {
			r.known = map[namespace.Name]route{}
		}
		found.selected = r.selection.Includes(ns)
		found.mine, found.published = found.selected && r.slots.Holds(ns), r.positions.Of(cursor.SlotOf(ns))
		r.known[ns] = found
	}
	return found
}

// isNew reports whether a change to a collection is this reader's, and not yet published.
func (r *routes) isNew(ns namespace.Name, token []byte) bool {
	route := r.of(ns)
	return route.mine && !route.published.Covers(token)
}

// wants reports whether to publish an event. A rename counts for its destination too.
func (r *routes) wants(e *event) bool {
	return e.Op != 0 && (r.isNew(e.NS, e.Token) || e.Op == change.Rename && r.isNew(e.To, e.Token))
}
