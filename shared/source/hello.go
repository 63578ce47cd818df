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

	"github.com/mongocdc/mongocdc/shared/cursor"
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

// Identify describes the deployment, as far as the user may see. The collections are some that it holds.
func (d *Deployment) Identify(ctx context.Context, collections []Collection) (cursor.Cluster, error) {
	h, err := d.hello(ctx)
	if err != nil {
		return cursor.Cluster{}, err
	}
	cluster := cursor.Cluster{SetName: h.SetName, Hosts: h.Hosts}
	if h.sharded() {
		cluster.Hosts = d.options.Hosts
	}
	for _, collection := range collections {
		if collection.UUID != "" && len(cluster.Collections) < 8 {
			cluster.Collections = append(cluster.Collections, collection.UUID)
		}
	}
	id, err := d.clusterID(ctx, h)
	if !id.IsZero() {
		cluster.ID = id.Hex()
	}
	if err != nil && !IsUnauthorized(err) && !IsRejection(err) {
		return cluster, d.explain(err, "identify the deployment")
	}
	return cluster, nil
}

// Verify fails unless this is the deployment that a listener's cursor belongs to.
func (d *Deployment) Verify(ctx context.Context, owner cursor.Cluster, collections []Collection, listener string) error {
	cluster, err := d.Identify(ctx, collections)
	if err != nil {
		return err
	}
	return Foreign(owner, cluster, listener)
}

// Foreign is the error for a cluster that is not the one that a listener's cursor belongs to, or nil.
func Foreign(owner, cluster cursor.Cluster, listener string) error {
	if cluster.Same(owner) {
		return nil
	}
	return fault.Mark(fault.Lasting|fault.Unreachable, fmt.Errorf(
		"the connection points at another cluster (%s) than the cursor belongs to (%s); point it back, or start over here with `mongocdc cursor reset %s`",
		cluster, owner, listener))
}

func (d *Deployment) clusterID(ctx context.Context, h hello) (bson.ObjectID, error) {
	if h.sharded() {
		var version struct {
			ClusterID bson.ObjectID `bson:"clusterId"`
		}
		err := d.findOne(ctx, "config.version", bson.D{}, &version)
		return version.ClusterID, err
	}
	reply, err := command[bson.Raw](ctx, d.client, bson.D{{Key: "replSetGetConfig", Value: 1}})
	id, _ := reply.Lookup("config", "settings", "replicaSetId").ObjectIDOK()
	return id, err
}

// Clock is the time of the newest write that the deployment knows of.
func (d *Deployment) Clock(ctx context.Context) (bson.Timestamp, error) {
	h, err := d.hello(ctx)
	return h.OperationTime, err
}

// OplogStart is the time of the oplog's oldest entry. It is zero where that cannot be seen: without the
// clusterMonitor role, and through mongos.
func (d *Deployment) OplogStart(ctx context.Context) (time.Time, error) {
	var oldest struct {
		Time bson.Timestamp `bson:"ts"`
	}
	err := d.findOne(ctx, "local.oplog.rs", bson.D{}, &oldest)
	if oldest.Time.IsZero() && (err == nil || IsUnauthorized(err) || IsRejection(err)) {
		return time.Time{}, nil
	}
	return cursor.Before(oldest.Time).Time(), d.explain(err, "read the oplog's start")
}
