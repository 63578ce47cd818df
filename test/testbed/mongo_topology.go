package testbed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// startReplicaSet returns once one member is primary and the others are its secondaries.
func (m *Mongo) startReplicaSet(name string, size int, args ...string) []*Server {
	m.t.Helper()
	args = append(args, "--replSet", name)
	if m.options.SmallOplog {
		// MongoDB trims its oplog only up to its last checkpoint, so take one each second.
		args = append(args, "--oplogSize=1", "--syncdelay=1")
	}
	servers := make([]*Server, size)
	clients := make([]*mongo.Client, size)
	members := make([]bson.M, size)
	for i := range size {
		servers[i] = m.startMongod(slices.Clone(args)...)
		clients[i] = m.connect(m.url("", nil, servers[i].Address).String())
		members[i] = bson.M{"_id": i, "host": servers[i].Address}
	}
	Retry(m.t, "replica set "+name+" to be initiated", func() error {
		_, err := admin(m.t.Context(), clients[0], bson.D{{Key: "replSetInitiate", Value: bson.M{
			"_id":      name,
			"members":  members,
			"settings": bson.M{"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 250},
		}}})
		return err
	})
	Eventually(m.t, "replica set "+name+" to elect a primary", func() bool {
		primaries, secondaries := 0, 0
		for _, client := range clients {
			switch state, _ := hello(client); {
			case state.IsWritablePrimary:
				primaries++
			case state.Secondary:
				secondaries++
			}
		}
		return primaries == 1 && secondaries == size-1
	})
	for _, client := range clients {
		Check(m.t, briefly(client.Disconnect))
	}
	return servers
}

func (m *Mongo) startShardedCluster() {
	m.t.Helper()
	config := m.startReplicaSet("config", 1, "--configsvr")[0]
	for i := range 2 {
		m.Shards = append(m.Shards, m.startReplicaSet(shardName(i), 1, "--shardsvr")...)
	}
	m.Servers = []*Server{m.startServer("mongos", "--configdb", "config/"+config.Address,
		"--setParameter=mongosShutdownTimeoutMillisForSignaledShutdown=100")}
}

func shardName(i int) string { return fmt.Sprint("shard", i) }

// memberState is a server's reply to hello.
type memberState struct {
	Me                string `bson:"me"`
	IsWritablePrimary bool   `bson:"isWritablePrimary"`
	Secondary         bool   `bson:"secondary"`
}

func hello(client *mongo.Client) (state memberState, err error) {
	err = briefly(func(ctx context.Context) error {
		return client.Database("admin").RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&state)
	})
	return state, err
}

// Primary waits until the replica set has a primary, and returns it.
func (m *Mongo) Primary() *Server {
	m.t.Helper()
	var primary int
	Retry(m.t, "a primary", func() error {
		state, err := hello(m.client)
		primary = slices.Index(addresses(m.Servers), state.Me)
		if err == nil && (primary < 0 || !state.IsWritablePrimary) {
			return errors.New("no member is primary")
		}
		return err
	})
	return m.Servers[primary]
}

// StepDown makes the primary give way, and waits for the next one. A lone member is elected again.
func (m *Mongo) StepDown() {
	m.t.Helper()
	Retry(m.t, "the primary to step down", func() error {
		_, err := admin(m.t.Context(), m.client, bson.D{
			{Key: "replSetStepDown", Value: 2},
			{Key: "secondaryCatchUpPeriodSecs", Value: 1},
			{Key: "force", Value: len(m.Servers) == 1},
		})
		return err
	})
	m.Primary()
}

// KillPrimary crashes the primary of three members and waits for the next one. It returns the dead server, which can
// be restarted.
func (m *Mongo) KillPrimary() *Server {
	m.t.Helper()
	dead := m.Primary()
	dead.Kill()
	m.Primary()
	return dead
}

// Shard returns one shard of a sharded cluster as a deployment of its own, to look or meddle behind the mongos.
// Under [MongoOptions.Auth] it makes that shard's root user, so call it once for each.
func (m Mongo) Shard(i int) *Mongo {
	m.t.Helper()
	m.Servers, m.Shards, m.root, m.failPoint = m.Shards[i:i+1], nil, nil, new(sync.Mutex)
	m.logIn()
	return &m
}
