package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Database is a test's own database. It adds shorthands that fail the test to the driver's methods.
type Database struct {
	*mongo.Database
	mongo *Mongo
	// user and via shape the URI only: the driver's methods always act directly, as root.
	user *url.Userinfo
	via  string
}

// NewDatabase returns a database with a new name.
func (m *Mongo) NewDatabase() *Database {
	return m.Database("db_" + strings.ToLower(rand.Text()[:10]))
}

// Database returns the database of that name.
func (m *Mongo) Database(name string) *Database {
	return &Database{Database: m.client.Database(name), mongo: m, user: m.root}
}

// URI returns the connection string for a listener. Its appName is the database's name.
func (d *Database) URI() string {
	uri := d.mongo.url(d.Name(), d.user, d.via)
	query := uri.Query()
	query.Set("appName", d.Name())
	uri.RawQuery = query.Encode()
	return uri.String()
}

// AsUser returns the same database, with a URI that logs in as user.
func (d Database) AsUser(user *url.Userinfo) *Database {
	d.user = user
	return &d
}

// Via returns the same database, with a URI that leads through a proxy to one server.
func (d Database) Via(proxy *Proxy) *Database {
	d.via = proxy.Address
	return &d
}

// FailCommand is [Mongo.FailCommand] for the clients that use this database's URI.
func (d *Database) FailCommand(failure Failure) (stop func()) {
	d.mongo.t.Helper()
	return d.mongo.FailCommand(d.Name(), failure)
}

// AwaitFailure is [Mongo.AwaitFailure].
func (d *Database) AwaitFailure() {
	d.mongo.t.Helper()
	d.mongo.AwaitFailure()
}

// NS returns a collection's full name.
func (d *Database) NS(collection string) string { return d.Name() + "." + collection }

// ListenerFile returns a file with one listener on this database. Each of lines is YAML among that listener's keys,
// such as "pageSize: 2". Unless they set maxWaitTime, it is 0s.
func (d *Database) ListenerFile(name string, lines ...string) string {
	lines = strings.Split(strings.Join(lines, "\n"), "\n")
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "maxWaitTime:") }) {
		lines = append(lines, "maxWaitTime: 0s")
	}
	return fmt.Sprintf(`connections:
  - name: %[1]s
    uri: %[2]q
listeners:
  - name: %[3]s
    connection: %[1]s
    %[4]s
`, d.Name(), d.URI(), name, strings.Join(lines, "\n    "))
}

// Insert inserts documents, in order.
func (d *Database) Insert(collection string, documents ...any) {
	d.mongo.t.Helper()
	_, err := d.Collection(collection).InsertMany(d.mongo.t.Context(), documents)
	Check(d.mongo.t, err)
}

// Update applies an update, such as {$set: …}, to the document with that _id.
func (d *Database) Update(collection string, id, update any) {
	d.mongo.t.Helper()
	Check(d.mongo.t, d.Collection(collection).FindOneAndUpdate(d.mongo.t.Context(), bson.M{"_id": id}, update).Err())
}

// Replace replaces the document with that _id.
func (d *Database) Replace(collection string, id, document any) {
	d.mongo.t.Helper()
	Check(d.mongo.t, d.Collection(collection).FindOneAndReplace(d.mongo.t.Context(), bson.M{"_id": id}, document).Err())
}

// Delete deletes the document with that _id.
func (d *Database) Delete(collection string, id any) {
	d.mongo.t.Helper()
	Check(d.mongo.t, d.Collection(collection).FindOneAndDelete(d.mongo.t.Context(), bson.M{"_id": id}).Err())
}

// CreateWithPreImages creates a collection that stores pre-images and post-images.
func (d *Database) CreateWithPreImages(collection string) {
	d.mongo.t.Helper()
	enabled := options.CreateCollection().SetChangeStreamPreAndPostImages(bson.M{"enabled": true})
	Check(d.mongo.t, d.CreateCollection(d.mongo.t.Context(), collection, enabled))
}

// Rename moves a collection onto a name, replacing whatever has it.
func (d *Database) Rename(from, to string) {
	d.mongo.t.Helper()
	d.mongo.Admin(bson.D{{Key: "renameCollection", Value: d.NS(from)}, {Key: "to", Value: d.NS(to)}, {Key: "dropTarget", Value: true}})
}

// Transaction commits the writes that are made with the given context. It may be called from any goroutine.
func (d *Database) Transaction(writes func(context.Context) error) error {
	return d.Client().UseSession(d.mongo.t.Context(), func(ctx context.Context) error {
		_, err := mongo.SessionFromContext(ctx).WithTransaction(ctx, func(ctx context.Context) (any, error) { return nil, writes(ctx) })
		return err
	})
}

// Clock is the time of MongoDB's newest write.
func (d *Database) Clock() (now bson.Timestamp) {
	d.mongo.t.Helper()
	now.T, now.I = d.mongo.Admin(bson.D{{Key: "ping", Value: 1}}).Lookup("operationTime").Timestamp()
	return now
}
