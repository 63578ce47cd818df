package control

import (
	"context"
	"slices"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// CursorView is a cursor for people to read.
type CursorView struct {
	Listener string `json:"listener"`
	cursor.Era
	Cluster string `json:"cluster"`
	// Time is that of the position which is furthest behind.
	Time      time.Time      `json:"time"`
	Positions []PositionView `json:"positions"`
	Snapshots []cursor.Job   `json:"snapshots"`
}

// PositionView is how far some of the collections have been read.
type PositionView struct {
	Time time.Time `json:"time"`
	// Token can be given to `startAt` and to `cursor reset --at`.
	Token       cursor.Token     `json:"token"`
	Collections []namespace.Name `json:"collections"`
}

// Cursor shows a listener's place in the oplog, and the snapshots that are due.
func (c *Control) Cursor(ctx context.Context, name string) (CursorView, error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return CursorView{}, err
	}
	stored, err := c.Store.Align(ctx, l)
	if err != nil {
		return CursorView{}, err
	}
	catalog, err := store.IgnoreNotFound(c.Store.Catalogs.Get(ctx, l.Key()))
	if err != nil {
		return CursorView{}, err
	}
	config, err := l.Compile()
	if err != nil {
		return CursorView{}, err
	}
	view := CursorView{Listener: name, Era: stored.Era, Cluster: stored.Cluster.String(), Time: stored.Oldest().Time(), Snapshots: append([]cursor.Job{}, stored.Jobs...)}
	for _, group := range stored.Positions {
		view.Positions = append(view.Positions, PositionView{group.Token.Time(), group.Token, within(group.Slots, store.CatalogOf(config, catalog.Value))})
	}
	return view, nil
}

// within is the catalog's collections in some slots.
func within(slots cursor.Slots, catalog store.Catalog) []namespace.Name {
	return slices.DeleteFunc(append([]namespace.Name{}, catalog.Collections...), func(ns namespace.Name) bool { return !slots.Holds(ns) })
}
