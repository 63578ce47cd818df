package fleet

import (
	"slices"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Listener is a live listener with all that is stored about it. It is read-only.
type Listener struct {
	store.Listener
	Config     *listener.Config
	Connection listener.Connection
	Catalog    store.Catalog
	// Cursor is as of the last change to its era or its jobs. Its positions are out of date.
	Cursor cursor.Cursor
}

// Reading reports whether MongoDB's changes are wanted now.
func (l Listener) Reading() bool { return !l.Paused && l.Config.Snapshot.Mode != listener.InitialOnly }

// Collections is the listener's catalog: the names that it gives, or else those that its lead reader has found.
func (l Listener) Collections() store.Catalog { return store.CatalogOf(l.Config, l.Catalog) }

// View is what one service deals its work from.
type View struct {
	// Self is this replica's id. It is always among Members.
	Self string
	// Members are the service's live replicas, in order of id.
	Members []store.Member
	// Listeners are in order of name.
	Listeners []Listener
}

// Willing are the ids of the members that can use a listener's MongoDB, or of all if none can.
func (v View) Willing(l Listener) []string {
	var willing, all []string
	for _, member := range v.Members {
		all = append(all, member.ID)
		if !slices.Contains(member.Declines, l.Key()) {
			willing = append(willing, member.ID)
		}
	}
	if len(willing) == 0 {
		return all
	}
	return willing
}

// Share is a replica's part of one listener. Its work starts over whenever the share changes.
type Share struct {
	// Slots are a reader's.
	Slots cursor.Slots
	// Lead does what only one replica need do for the listener.
	Lead bool
	// Job is the running snapshot, and Peers the snapshotters that split it, joined by spaces.
	Job   cursor.JobID
	Peers string
}

// DealListeners gives each listener whole to one replica. It returns this replica's shares, by listener key.
func DealListeners(v View) map[string]Share {
	hands := make([]Hand, len(v.Listeners))
	for i, l := range v.Listeners {
		hands[i] = Hand{[]Item{{l.Key(), 1}}, v.Willing(l)}
	}
	shares := map[string]Share{}
	for i, owners := range Deal(hands...) {
		if owners[0] == v.Self {
			shares[v.Listeners[i].Key()] = Share{Lead: true}
		}
	}
	return shares
}
