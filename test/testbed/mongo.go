package testbed

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Topology is the shape of a MongoDB deployment.
type Topology int

// The topologies.
const (
	// OneMember and ThreeMembers are replica sets.
	OneMember Topology = iota
	ThreeMembers
	Standalone
	// Sharded is a mongos, a config server, and the shards "shard0" and "shard1".
	Sharded
)

// MongoOptions describes a MongoDB deployment. The zero value is an open replica set of one member.
type MongoOptions struct {
	Topology Topology
	// Version is one that scripts/mongodb knows. It defaults to TESTBED_MONGODB_VERSION, then to that script's choice.
	Version string
	// Auth requires a login. URIs carry that of a root user; see also [Database.AsUser].
	Auth bool
	TLS  bool
	// SmallOplog keeps about a megabyte of history, so that [Mongo.RollOplog] is quick.
	SmallOplog bool
	// CacheGB is each mongod's cache. The default is the least allowed, 0.25.
	CacheGB float64
	// NoopSeconds is how often an idle primary writes to its oplog. The default is 1, where MongoDB's is 10.
	NoopSeconds int
	// Args are added to each mongod's command line.
	Args []string
}

// Server is a process that listens on an address.
type Server struct {
	*Process
	Address string
}

// Mongo is a running MongoDB deployment.
type Mongo struct {
	// Servers are those that clients connect to: the members of a replica set, a standalone server, or a mongos.
	Servers []*Server
	// Shards are the servers behind a mongos, one for each shard.
	Shards []*Server
	// Certificates are set under [MongoOptions.TLS].
	Certificates Certificates

	t        T
	options  MongoOptions
	bin      string
	security []string // flags that every server takes
	root     *url.Userinfo
	client   *mongo.Client

	failPoint       *sync.Mutex // held for as long as a test uses the server's one failCommand
	stopFailures    func()
	earlierFailures int64
}

const replicaSetName = "rs0"

// StartMongo starts a deployment and waits until it takes writes. A test that leaves the servers alone should use
// [SharedMongo].
func StartMongo(t T, opts MongoOptions) *Mongo {
	t.Helper()
	version := cmp.Or(opts.Version, os.Getenv("TESTBED_MONGODB_VERSION"))
	m := &Mongo{t: t, options: opts, failPoint: new(sync.Mutex)}
	m.bin = Prepare(t, "mongodb"+version, "scripts/mongodb", version)
	if opts.TLS {
		m.Certificates = NewCertificates(t)
		m.security = append(m.security, "--tlsMode=requireTLS", "--tlsAllowConnectionsWithoutCertificates",
			"--tlsCAFile", m.Certificates.CAFile, "--tlsCertificateKeyFile", m.Certificates.CertFile)
	}
	if opts.Auth {
		m.security = append(m.security, "--keyFile", WriteFile(t, "keyfile", rand.Text()))
	}

	switch opts.Topology {
	case OneMember:
		m.Servers = m.startReplicaSet(replicaSetName, 1)
	case ThreeMembers:
		m.Servers = m.startReplicaSet(replicaSetName, 3)
	case Standalone:
		m.Servers = []*Server{m.startMongod()}
	case Sharded:
		m.startShardedCluster()
	}

	m.logIn()
	for i, shard := range m.Shards {
		m.Admin(bson.D{{Key: "addShard", Value: shardName(i) + "/" + shard.Address}})
	}
	return m
}

// logIn connects the deployment's own client, as a new root user under [MongoOptions.Auth].
func (m *Mongo) logIn() {
	m.t.Helper()
	m.client = m.connect(m.URI(""))
	if m.options.Auth {
		// A deployment that has no user yet lets a local client make the first.
		m.root = m.CreateUser("root", Role{Role: "root", DB: "admin"})
		m.client = m.connect(m.URI(""))
	}
}

// Client returns a client that may do anything.
func (m *Mongo) Client() *mongo.Client { return m.client }

// URI returns a connection string whose path names database.
func (m *Mongo) URI(database string) string { return m.url(database, m.root, "").String() }

// url builds a connection string to the whole deployment, or to the one address direct.
func (m *Mongo) url(database string, user *url.Userinfo, direct string) *url.URL {
	query := url.Values{}
	hosts := addresses(m.Servers)
	if direct != "" {
		hosts = []string{direct}
		query.Set("directConnection", "true")
	} else if m.options.Topology == OneMember || m.options.Topology == ThreeMembers {
		query.Set("replicaSet", replicaSetName)
	}
	if user != nil {
		query.Set("authSource", "admin")
	}
	if m.options.TLS {
		query.Set("tls", "true")
		query.Set("tlsCAFile", m.Certificates.CAFile)
	}
	return &url.URL{
		Scheme: "mongodb", User: user, Host: strings.Join(hosts, ","), Path: "/" + database, RawQuery: query.Encode(),
	}
}

func (m *Mongo) connect(uri string) *mongo.Client {
	m.t.Helper()
	client, err := mongo.Connect(options.Client().ApplyURI(uri))
	Check(m.t, err)
	m.t.Cleanup(func() { _ = briefly(client.Disconnect) })
	return client
}

// Admin runs a command in the admin database, and returns the reply.
func (m *Mongo) Admin(command bson.D) bson.Raw {
	m.t.Helper()
	reply, err := admin(m.t.Context(), m.client, command)
	Check(m.t, err)
	return reply
}

func admin(ctx context.Context, client *mongo.Client, command bson.D) (bson.Raw, error) {
	reply, err := client.Database("admin").RunCommand(ctx, command).Raw()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command[0].Key, err)
	}
	return reply, nil
}

// Role is a MongoDB role on a database.
type Role struct {
	Role string `bson:"role"`
	DB   string `bson:"db"`
}

// CreateUser makes a user with a random password, in the admin database.
func (m *Mongo) CreateUser(name string, roles ...Role) *url.Userinfo {
	m.t.Helper()
	password := rand.Text()
	m.Admin(bson.D{
		{Key: "createUser", Value: name}, {Key: "pwd", Value: password}, {Key: "roles", Value: append([]Role{}, roles...)},
	})
	return url.UserPassword(name, password)
}

func (m *Mongo) startServer(program string, args ...string) *Server {
	m.t.Helper()
	address := FreeAddress(m.t)
	host, port, _ := net.SplitHostPort(address)
	args = append(args, "--bind_ip", host, "--port", port, "--nounixsocket", "--quiet",
		"--setParameter=enableTestCommands=1", "--setParameter=diagnosticDataCollectionEnabled=false")
	return &Server{Address: address, Process: Start(m.t, Command{
		Name:  program + " " + address,
		Path:  filepath.Join(m.bin, program),
		Args:  append(args, m.security...),
		Ready: func() error { return accepts(address) },
	})}
}

func (m *Mongo) startMongod(args ...string) *Server {
	m.t.Helper()
	args = append(args, "--dbpath", m.t.TempDir(),
		fmt.Sprint("--wiredTigerCacheSizeGB=", cmp.Or(m.options.CacheGB, 0.25)),
		fmt.Sprint("--setParameter=periodicNoopIntervalSecs=", cmp.Or(m.options.NoopSeconds, 1)),
		"--setParameter=shutdownTimeoutMillisForSignaledShutdown=100")
	return m.startServer("mongod", append(args, m.options.Args...)...)
}

func addresses(servers []*Server) []string {
	list := make([]string, len(servers))
	for i, server := range servers {
		list[i] = server.Address
	}
	return list
}
