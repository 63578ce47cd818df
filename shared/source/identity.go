package source

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
)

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
