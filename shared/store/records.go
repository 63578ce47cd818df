package store

import (
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/version"
)

// Phase is how far a listener is from being whole. Creating and deleting take several writes, and the next `apply`
// or `delete` completes one that was cut short.
type Phase string

// The phases. Services work only on a live listener.
const (
	Creating Phase = "creating"
	Live     Phase = "live"
	Deleting Phase = "deleting"
)

// Listener is a stored listener.
type Listener struct {
	Spec listener.Listener `json:"spec"`
	// Database is the connection's, as `apply` found it, so that only services that read MongoDB need its URI.
	Database string    `json:"database,omitempty"`
	Instance string    `json:"instance"`
	Created  time.Time `json:"created"`
	Phase    Phase     `json:"phase"`
	Paused   bool      `json:"paused,omitempty"`
	// Generation rises with every change to this record, and Backfill is the snapshot that the last one asked for.
	Generation uint64          `json:"generation"`
	Backfill   *cursor.Request `json:"backfill,omitempty"`
}

// Key names what belongs to this instance of the listener.
func (l Listener) Key() string { return l.Spec.Name + "." + l.Instance }

// Pipe names the listener's streams.
func (l Listener) Pipe() bus.Pipe { return bus.Pipe{Listener: l.Spec.Name, Instance: l.Instance} }

// Compile turns the listener into what the services use.
func (l Listener) Compile() (*listener.Config, error) {
	config, err := listener.Compile(l.Spec, l.Database)
	if err == nil {
		config.Envelope.Version = version.String()
	}
	return config, err
}

// Catalog is the list of a listener's collections that all readers deal from.
type Catalog struct {
	// Weights counts the collections in each slot.
	Weights [cursor.SlotCount]int `json:"weights"`
	// Collections is for people to read, and is cut short where it would not fit in a message.
	Collections []namespace.Name `json:"collections"`
}

const maxCatalogBytes = 256 << 10

// NewCatalog lists the given collections.
func NewCatalog(collections []namespace.Name) Catalog {
	var catalog Catalog
	bytes := 0
	for i, ns := range collections {
		catalog.Weights[cursor.SlotOf(ns)]++
		if bytes += len(ns); bytes <= maxCatalogBytes {
			catalog.Collections = collections[:i+1]
		}
	}
	return catalog
}

// CatalogOf is the collections that a listener names, or the stored catalog if it has patterns.
func CatalogOf(config *listener.Config, stored Catalog) Catalog {
	if named, ok := config.Selection.Named(); ok {
		return NewCatalog(named)
	}
	return stored
}

// Batched is how far the batcher has come. Each page carries it, and since users may purge pages, so does a table.
type Batched struct {
	// Frame is the first sequence of the next frame to read in EVENTS, of which Skip items are already published.
	Frame uint64 `json:"frame"`
	Skip  int    `json:"skip,omitempty"`
	// Pages and Events count what has been published.
	Pages  uint64 `json:"pages"`
	Events uint64 `json:"events"`
}

// Before reports whether b has come less far than other.
func (b Batched) Before(other Batched) bool {
	return b.Frame < other.Frame || b.Frame == other.Frame && b.Skip < other.Skip
}
