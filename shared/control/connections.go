package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Suggestions come from the first few databases, as each costs a request.
const (
	maxSuggestedDatabases   = 20
	maxSuggestedCollections = 2000
)

// ConnectionView is a stored connection with its secrets masked, and the listeners that use it.
type ConnectionView struct {
	listener.Connection
	Listeners []string `json:"listeners"`
}

// Connections lists the stored connections, by name.
func (c *Control) Connections(ctx context.Context) ([]ConnectionView, error) {
	file, err := c.Get(ctx, "")
	if err != nil {
		return nil, err
	}
	views := make([]ConnectionView, len(file.Connections))
	for i, connection := range file.Connections {
		views[i] = ConnectionView{connection, []string{}}
		for _, l := range file.Listeners {
			if l.Connection == connection.Name {
				views[i].Listeners = append(views[i].Listeners, l.Name)
			}
		}
	}
	return views, nil
}

// Connection is one of Connections.
func (c *Control) Connection(ctx context.Context, name string) (ConnectionView, error) {
	views, err := c.Connections(ctx)
	if err != nil {
		return ConnectionView{}, err
	}
	i := slices.IndexFunc(views, func(v ConnectionView) bool { return v.Name == name })
	if i < 0 {
		return ConnectionView{}, unknownConnection(name)
	}
	return views[i], nil
}

func unknownConnection(name string) error {
	return unknown(fmt.Sprintf("there is no connection %q; `mongocdc get` lists them", name))
}

// DeleteConnection removes a connection that no listener uses.
func (c *Control) DeleteConnection(ctx context.Context, name string) error {
	view, err := c.Connection(ctx, name)
	if err != nil {
		return err
	}
	if len(view.Listeners) > 0 {
		return fault.Refuse("the connection %s is in use; delete or move these listeners first: %s", name, strings.Join(view.Listeners, ", "))
	}
	return c.Store.Connections.Delete(ctx, name)
}

// Reach is what a connection leads to.
type Reach struct {
	Server string `json:"server"`
	// Database is the one that the URI names, if any.
	Database string `json:"database"`
	// Collections can be listened to. They are written as `collections` takes them, the connection's own first.
	Collections []string `json:"collections"`
}

// TryConnection connects as Apply would, and stores nothing. A masked password stands for the stored one.
func (c *Control) TryConnection(ctx context.Context, connection listener.Connection) (Reach, error) {
	stored, err := store.IgnoreNotFound(c.Store.Connections.Get(ctx, connection.Name))
	if err != nil {
		return Reach{}, err
	}
	if connection, err = connection.RestoreSecrets(stored.Value); err != nil {
		return Reach{}, err
	}
	reach, err := explore(ctx, connection)
	if err != nil {
		return Reach{}, listener.Problems{{Key: uriKey(connection.Name), Message: err.Error()}}
	}
	return reach, nil
}

// Collections suggests what a listener on a stored connection could capture.
func (c *Control) Collections(ctx context.Context, connection string) (Reach, error) {
	stored, err := c.Store.Connections.Get(ctx, connection)
	if errors.Is(err, store.ErrNotFound) {
		return Reach{}, unknownConnection(connection)
	} else if err != nil {
		return Reach{}, err
	}
	return explore(ctx, stored.Value)
}

func explore(ctx context.Context, connection listener.Connection) (Reach, error) {
	mongo, err := source.Connect(ctx, connection, listener.Driver{})
	if err != nil {
		return Reach{}, err
	}
	defer mongo.Close()
	databases, err := mongo.Databases(ctx)
	if err != nil {
		return Reach{}, err
	}
	if mongo.Database != "" {
		others := slices.DeleteFunc(databases, func(name string) bool { return name == mongo.Database })
		databases = append([]string{mongo.Database}, others...)
	}
	reach := Reach{Server: mongo.String(), Database: mongo.Database, Collections: []string{}}
	for _, database := range databases[:min(len(databases), maxSuggestedDatabases)] {
		collections, err := mongo.Collections(ctx, database)
		if err != nil && !source.IsUnauthorized(err) {
			return Reach{}, err
		}
		for _, c := range collections {
			switch {
			case !c.Watchable() || c.NS.Internal() || len(reach.Collections) == maxSuggestedCollections:
			case database == mongo.Database && !strings.Contains(c.NS.Collection(), "."):
				reach.Collections = append(reach.Collections, c.NS.Collection())
			default:
				reach.Collections = append(reach.Collections, string(c.NS))
			}
		}
	}
	return reach, nil
}
