package source

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// maxFilterNames is where a list of names begins to cost MongoDB more for each event than it saves.
const maxFilterNames = 24

// scope is what one change stream watches: a collection, a database, or with neither the deployment.
type scope struct{ database, collection string }

func (s scope) String() string {
	switch {
	case s.collection != "":
		return string(namespace.Join(s.database, s.collection))
	case s.database != "":
		return "the database " + s.database
	default:
		return "the whole deployment"
	}
}

// Coverage is how to watch some of a listener's collections.
type Coverage struct {
	// choices are tried in turn until the user is allowed one. Each stream costs MongoDB a scan of the whole oplog,
	// so the first has only one.
	choices [][]scope
	// only or except lets the server pass over events that the reader would drop anyway.
	only, except []namespace.Name
}

// Cover plans the streams for the selected collections that are in the given slots.
func (d *Deployment) Cover(ctx context.Context, selection listener.Selection, slots cursor.Slots, survey []Collection) (Coverage, error) {
	if named, ok := selection.Named(); ok {
		return coverNamed(slices.DeleteFunc(slices.Clone(named), func(ns namespace.Name) bool { return !slots.Holds(ns) })), nil
	}
	databases, bounded, err := d.reach(ctx, selection)
	c := Coverage{choices: [][]scope{{{}}}}
	if bounded {
		c.choices = databaseChoices(databases)
	}
	for _, collection := range survey {
		if collection.Watchable() && (!selection.Includes(collection.NS) || !slots.Holds(collection.NS)) {
			c.except = append(c.except, collection.NS)
		}
	}
	return c, err
}

func coverNamed(names []namespace.Name) Coverage {
	var databases []string
	var each []scope
	for _, ns := range names {
		databases = append(databases, ns.Database())
		each = append(each, scope{ns.Database(), ns.Collection()})
	}
	if len(each) == 1 {
		return Coverage{choices: [][]scope{each}}
	}
	slices.Sort(databases)
	return Coverage{choices: append(databaseChoices(slices.Compact(databases)), each), only: names}
}

func databaseChoices(databases []string) [][]scope {
	var each []scope
	for _, database := range databases {
		each = append(each, scope{database: database})
	}
	if len(each) == 1 {
		return [][]scope{each}
	}
	return [][]scope{{{}}, each}
}

// filter is the condition on an event's namespace for one stream, or nil.
func (c Coverage) filter(s scope) bson.D {
	operator, names := "$in", c.only
	if len(c.only) == 0 {
		operator, names = "$nin", c.except
	}
	// Comparing the collection's name alone is much cheaper. It is exact within a database, and lets through
	// too much rather than too little under $in.
	whole := s.database == "" && operator == "$nin"
	var values bson.A
	for _, ns := range names {
		if whole {
			values = append(values, bson.D{{Key: "db", Value: ns.Database()}, {Key: "coll", Value: ns.Collection()}})
		} else if s.database == "" || s.database == ns.Database() {
			values = append(values, ns.Collection())
		}
	}
	path, limit := "ns.coll", maxFilterNames
	if whole {
		path, limit = "ns", maxFilterNames/4
	}
	if s.collection != "" || len(values) == 0 || len(values) > limit {
		return nil
	}
	return bson.D{{Key: "$or", Value: bson.A{
		bson.D{{Key: path, Value: bson.D{{Key: operator, Value: values}}}},
		// A rename is filed under its source, and an invalidate under nothing.
		bson.D{{Key: "operationType", Value: bson.D{{Key: "$in", Value: bson.A{"rename", "invalidate"}}}}},
	}}}
}
