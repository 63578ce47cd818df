package testbed

import "sync"

// Shard returns one shard of a sharded cluster as a deployment of its own, to look or meddle behind the mongos.
// Under [MongoOptions.Auth] it makes that shard's root user, so call it once for each.
func (m Mongo) Shard(i int) *Mongo {
	m.t.Helper()
	m.Servers, m.Shards, m.root, m.failPoint = m.Shards[i:i+1], nil, nil, new(sync.Mutex)
	m.client = m.connect(m.URI(""))
	if m.options.Auth {
		m.root = m.CreateUser("root", Role{Role: "root", DB: "admin"})
		m.client = m.connect(m.URI(""))
	}
	return &m
}
