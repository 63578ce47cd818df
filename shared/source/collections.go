package source

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Collection is an entry of listCollections.
type Collection struct {
	NS namespace.Name
	// Type is "collection", "view" or "timeseries".
	Type string
	// The rest is zero if the user may see only names.
	UUID      string
	Collation bson.Raw
	// LacksImages says that changeStreamPreAndPostImages is known to be off.
	LacksImages bool
}

// Watchable reports whether the collection has a change stream.
func (c Collection) Watchable() bool { return c.Type == "collection" }

// Captured names those of the collections that a listener selects and can watch.
func Captured(collections []Collection, selection listener.Selection) []namespace.Name {
	var names []namespace.Name
	for _, collection := range collections {
		if collection.Watchable() && selection.Includes(collection.NS) {
			names = append(names, collection.NS)
		}
	}
	return names
}

// Databases are the names of those that the user may read, less MongoDB's own.
func (d *Deployment) Databases(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	names, err := d.client.ListDatabaseNames(ctx, bson.D{}, options.ListDatabases().SetAuthorizedDatabases(true))
	return slices.DeleteFunc(names, func(name string) bool { return namespace.Join(name, "").Internal() }),
		d.explain(err, "list databases")
}

// reach is the databases that a selection can match, in the server's spelling where they exist.
// It is not bounded if a database created later may match as well.
func (d *Deployment) reach(ctx context.Context, selection listener.Selection) (databases []string, bounded bool, err error) {
	wanted, bounded := selection.Databases()
	if _, named := selection.Named(); named {
		return wanted, true, nil
	}
	existing, err := d.Databases(ctx)
	if err != nil || !bounded {
		return existing, false, err
	}
	for _, name := range wanted {
		// MongoDB refuses two databases whose names differ only in case.
		if i := slices.IndexFunc(existing, func(e string) bool { return strings.EqualFold(e, name) }); i >= 0 {
			name = existing[i]
		}
		databases = append(databases, name)
	}
	slices.Sort(databases)
	return slices.Compact(databases), true, nil
}

// Survey lists everything in the databases that a selection reaches, whether it is selected or not, by name.
func (d *Deployment) Survey(ctx context.Context, selection listener.Selection) ([]Collection, error) {
	databases, _, err := d.reach(ctx, selection)
	if err != nil {
		return nil, err
	}
	return d.Collections(ctx, databases...)
}

// Collections lists everything in the databases, by name.
func (d *Deployment) Collections(ctx context.Context, databases ...string) ([]Collection, error) {
	var all []Collection
	for _, database := range databases {
		collections, err := d.list(ctx, database, bson.D{})
		if err != nil {
			return nil, err
		}
		all = append(all, collections...)
	}
	slices.SortFunc(all, func(a, b Collection) int { return cmp.Compare(a.NS, b.NS) })
	return all, nil
}

// Describe looks one collection up. Its Type is empty if it does not exist.
func (d *Deployment) Describe(ctx context.Context, ns namespace.Name) (Collection, error) {
	found, err := d.list(ctx, ns.Database(), bson.D{{Key: "name", Value: ns.Collection()}})
	if len(found) == 0 {
		return Collection{NS: ns}, err
	}
	return found[0], err
}

func (d *Deployment) list(ctx context.Context, database string, filter bson.D) ([]Collection, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	db := d.client.Database(database)
	specifications, err := db.ListCollectionSpecifications(ctx, filter)
	detailed := !IsUnauthorized(err)
	if !detailed { // a user with privileges on single collections may still list their names
		specifications, err = db.ListCollectionSpecifications(ctx, filter,
			options.ListCollections().SetNameOnly(true).SetAuthorizedCollections(true))
	}
	if err != nil {
		return nil, d.explain(err, "list the collections of "+database)
	}
	var collections []Collection
	for _, s := range specifications {
		c := Collection{NS: namespace.Join(database, s.Name), Type: s.Type}
		if s.UUID != nil {
			c.UUID = hex.EncodeToString(s.UUID.Data)
		}
		c.Collation, _ = s.Options.Lookup("collation").DocumentOK()
		images, _ := s.Options.Lookup("changeStreamPreAndPostImages", "enabled").BooleanOK()
		if c.LacksImages = detailed && !images; !c.NS.Internal() {
			collections = append(collections, c)
		}
	}
	return collections, nil
}

// Estimate is the number of a collection's documents, from its metadata.
func (d *Deployment) Estimate(ctx context.Context, ns namespace.Name) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	count, err := d.local(ns).EstimatedDocumentCount(ctx)
	return uint64(max(count, 0)), d.explain(err, "count "+string(ns))
}
