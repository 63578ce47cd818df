// Package source is mongocdc's use of MongoDB: connecting, listing, watching, and explaining what goes wrong.
// It only ever reads.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"
	"golang.org/x/sync/singleflight"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/secret"
)

const (
	// selectionTimeout is shorter than the driver's, since every caller either retries or has a person waiting.
	selectionTimeout = 4 * time.Second
	// QueryTimeout bounds a command that does a bounded amount of work, in case its answer never comes.
	QueryTimeout = 30 * time.Second
)

// Deployment is a replica set or a sharded cluster. Listeners with the same settings share one client.
type Deployment struct {
	// Database is the one that the URI's path names, if any.
	Database string

	client   *mongo.Client
	settings settings
	options  *options.ClientOptions
	users    int // guarded by pool

	measuring singleflight.Group
}

type settings struct {
	uri    string
	driver listener.Driver
}

var pool = struct {
	sync.Mutex
	open map[settings]*Deployment
}{open: map[settings]*Deployment{}}

// Connect returns a deployment that has answered, and that can have change streams. The caller closes it.
func Connect(ctx context.Context, connection listener.Connection, driver listener.Driver) (*Deployment, error) {
	d, err := share(connection, driver)
	if err != nil {
		return nil, fault.Mark(fault.Lasting|fault.Unreachable, err)
	}
	if _, err := d.hello(ctx); err != nil {
		d.Close()
		return nil, fault.Mark(fault.Unreachable, err)
	}
	return d, nil
}

// DatabaseOf is the database that a connection's URI names, if any. It does not connect.
func DatabaseOf(connection listener.Connection) (string, error) {
	_, database, err := resolve(connection, listener.Driver{})
	return database, err
}

// resolve fills in references from the environment.
func resolve(connection listener.Connection, driver listener.Driver) (s settings, database string, err error) {
	s.driver = driver
	var errs [3]error
	s.uri, errs[0] = secret.Expand(connection.URI)
	s.driver.User, errs[1] = secret.Expand(driver.User)
	s.driver.Password, errs[2] = secret.Expand(driver.Password)
	if err := cmp.Or(errs[:]...); err != nil {
		return s, "", err
	}
	if s.uri == "" {
		return s, "", fmt.Errorf("%s is empty; set that variable to a connection string wherever mongocdc runs", connection.URI)
	}
	parsed, err := connstring.ParseAndValidate(s.uri)
	if err != nil {
		return s, "", explainURI(s.uri)
	}
	if parsed.AuthSourceSet { // the driver drops it from a URI without a user
		s.driver.AuthSource = parsed.AuthSource
	}
	return s, parsed.Database, nil
}

func share(connection listener.Connection, driver listener.Driver) (*Deployment, error) {
	s, database, err := resolve(connection, driver)
	if err != nil {
		return nil, err
	}
	clientOptions := s.clientOptions() // outside the lock, since it may ask DNS

	pool.Lock()
	defer pool.Unlock()
	d := pool.open[s]
	if d == nil {
		d = &Deployment{Database: database, settings: s, options: clientOptions}
		if d.client, err = mongo.Connect(clientOptions); err != nil {
			return nil, fmt.Errorf("%w; correct the uri's options", err)
		}
		pool.open[s] = d
	}
	d.users++
	return d, nil
}

// explainURI parses the URI again without its secrets, because the driver's message may quote them.
func explainURI(uri string) error {
	if _, err := connstring.ParseAndValidate(secret.RedactURI(uri)); err != nil {
		return fmt.Errorf("%w; write the uri as mongodb://user:password@host:27017/database?replicaSet=name", err)
	}
	return errors.New("the password in the uri is not valid there; percent-encode each of : / ? # [ ] @ % in it (@ is %40)")
}

// clientOptions applies the URI last, so that its options win over the properties.
func (s settings) clientOptions() *options.ClientOptions {
	o := options.Client().
		SetAppName("mongocdc").
		SetMaxPoolSize(0). // each change stream keeps a connection busy
		SetServerSelectionTimeout(cmp.Or(s.driver.SelectionTimeout, selectionTimeout)).
		SetConnectTimeout(cmp.Or(s.driver.ConnectTimeout, 10*time.Second)).
		SetHeartbeatInterval(cmp.Or(s.driver.HeartbeatInterval, 10*time.Second)).
		ApplyURI(s.uri).
		SetReadConcern(readconcern.Majority()) // whatever the URI says: anything less can be rolled back, or an orphan
	if s.driver.User != "" && (o.Auth == nil || o.Auth.Username == "") {
		credential := *cmp.Or(o.Auth, &options.Credential{})
		credential.Username, credential.Password = s.driver.User, s.driver.Password
		credential.AuthSource = cmp.Or(s.driver.AuthSource, credential.AuthSource, "admin")
		o.SetAuth(credential)
	}
	applyTLS(o, s.driver)
	return o
}

// Close gives up this user's hold on the client.
func (d *Deployment) Close() {
	pool.Lock()
	defer pool.Unlock()
	if d.users--; d.users == 0 {
		delete(pool.open, d.settings)
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			_ = d.client.Disconnect(ctx) // the sockets are closed either way
		}()
	}
}

// String names the deployment without its secrets.
func (d *Deployment) String() string { return "MongoDB at " + strings.Join(d.options.Hosts, ",") }
