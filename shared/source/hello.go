package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/mongocdc/mongocdc/shared/fault"
)

const wireVersion60 = 17

// hello is a server's description of itself.
type hello struct {
	SetName       string         `bson:"setName"`
	Hosts         []string       `bson:"hosts"`
	Primary       string         `bson:"primary"`
	Unconfigured  bool           `bson:"isreplicaset"`
	Message       string         `bson:"msg"`
	WireVersion   int            `bson:"maxWireVersion"`
	OperationTime bson.Timestamp `bson:"operationTime"`
}

func (h hello) sharded() bool { return h.Message == "isdbgrid" }

// unfit says why a server that answered can have no change stream, if so.
func (h hello) unfit(server fmt.Stringer) error {
	switch {
	case h.Unconfigured:
		return fmt.Errorf("%s is not yet part of a replica set; run rs.initiate() on it", server)
	case h.SetName == "" && !h.sharded():
		return fault.Mark(fault.Lasting, fmt.Errorf(
			"%s is a standalone server, and change streams need a replica set; restart mongod with --replSet rs0, and run rs.initiate() once", server))
	case h.WireVersion < wireVersion60:
		return fault.Mark(fault.Lasting, fmt.Errorf("%s is older than 6.0; upgrade it", server))
	default:
		return nil
	}
}

// command runs a command on the primary's admin database.
func command[Reply any](ctx context.Context, client *mongo.Client, command bson.D) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	err = client.Database("admin").RunCommand(ctx, command).Decode(&reply)
	return reply, err
}

func (d *Deployment) hello(ctx context.Context) (hello, error) {
	h, err := command[hello](ctx, d.client, bson.D{{Key: "hello", Value: 1}})
	if _, unselected := errors.AsType[topology.ServerSelectionError](err); unselected {
		if cause := d.diagnose(ctx); cause != nil {
			return h, cause
		}
	}
	if err != nil {
		return h, d.explain(err, "greet the server")
	}
	return h, h.unfit(d)
}

// diagnose asks the URI's first host directly why no server could be selected. It returns nil if that is silent too.
func (d *Deployment) diagnose(ctx context.Context) error {
	direct := options.Client().SetHosts(d.options.Hosts[:1]).SetDirect(true).SetServerSelectionTimeout(500 * time.Millisecond)
	direct.TLSConfig = d.options.TLSConfig
	client, err := mongo.Connect(direct)
	if err != nil {
		return nil
	}
	defer func() { _ = client.Disconnect(ctx) }()
	h, err := command[hello](ctx, client, bson.D{{Key: "hello", Value: 1}})
	switch {
	case err != nil:
		return nil
	case h.unfit(d) != nil:
		return h.unfit(d)
	case d.options.ReplicaSet != nil && *d.options.ReplicaSet != h.SetName:
		return fault.Mark(fault.Lasting, fmt.Errorf("%s is not in the replica set %q; change replicaSet in the uri to %q, or leave it out",
			d, *d.options.ReplicaSet, h.SetName))
	case !h.sharded() && !slices.Contains(h.Hosts, d.options.Hosts[0]):
		return fmt.Errorf("%s answers, but its replica set goes by addresses that cannot be reached from here (%s); add directConnection=true to the uri",
			d, strings.Join(h.Hosts, ", "))
	case !h.sharded() && h.Primary == "":
		return fmt.Errorf("%s has no primary; check that most of its members are running", d)
	default:
		return nil
	}
}

// Clock is the time of the newest write that the deployment knows of.
func (d *Deployment) Clock(ctx context.Context) (bson.Timestamp, error) {
	h, err := d.hello(ctx)
	return h.OperationTime, err
}
