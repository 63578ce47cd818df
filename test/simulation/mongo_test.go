package simulation

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// keyCount is small, so that changes and rows often meet on one document.
const keyCount = 6

var (
	// selectable are the collections that a listener may capture.
	selectable     = []namespace.Name{"shop.a", "shop.b", "shop.c"}
	allCollections = append([]namespace.Name{"staging.a"}, selectable...)
)

// collection gives each _id its document's version: the number of the change that wrote it.
type collection map[int32]int32

// mongo models a replica set.
type mongo struct {
	collections map[namespace.Name]collection
	// oplog has every change, numbered from 1. Streams can no longer be opened at or before the time lostThrough.
	oplog       []oplogEntry
	lostThrough uint32
	// clock is the seconds of the last cluster time. The next change may share it, until someone has asked the time.
	clock  uint32
	shared bool
}

type oplogEntry struct {
	number int32
	token  cursor.Token
	op     change.Op
	ns, to namespace.Name
	key    int32
	// inForce is the newest generation of the listener that was in CHANGES at the time.
	inForce uint64
}

func (e oplogEntry) seconds() uint32 { return e.token.ClusterTime().T }

func (e oplogEntry) concerns(ns namespace.Name) bool { return e.ns == ns || e.to == ns }

// write makes a random change.
func (m *mongo) write(s *scheduler, inForce uint64) {
	if !m.shared || !s.oneIn(3) {
		m.clock++
	}
	m.shared = true
	e := oplogEntry{number: int32(len(m.oplog) + 1), ns: pick(s, allCollections), key: s.Int32N(keyCount), inForce: inForce}
	e.token = cursor.Before(bson.Timestamp{T: m.clock, I: 1}) + cursor.Token(fmt.Sprintf("%04X", e.number))
	documents, other := m.collections[e.ns], pick(s, allCollections)
	switch {
	case documents != nil && s.oneIn(40):
		e.op = change.Drop
		delete(m.collections, e.ns)
	case documents != nil && other != e.ns && s.oneIn(30):
		e.op, e.to = change.Rename, other
		m.collections[other] = documents
		delete(m.collections, e.ns)
	case documents == nil:
		e.op, m.collections[e.ns] = change.Insert, collection{e.key: e.number}
	case documents[e.key] == 0:
		e.op, documents[e.key] = change.Insert, e.number
	case s.oneIn(3):
		e.op = change.Delete
		delete(documents, e.key)
	default:
		e.op, documents[e.key] = pick(s, []change.Op{change.Update, change.Replace}), e.number
	}
	m.oplog = append(m.oplog, e)
	s.record("MongoDB", "change %d at %d: %c %s %d %s", e.number, m.clock, e.op, e.ns, e.key, e.to)
}

// now is a token after every change so far, and before every later one.
func (m *mongo) now() cursor.Token {
	m.shared = false
	return startOf(m.clock + 1)
}

func startOf(seconds uint32) cursor.Token { return cursor.Before(bson.Timestamp{T: seconds}) }

// before counts the changes before a time.
func (m *mongo) before(seconds uint32) int {
	return sort.Search(len(m.oplog), func(i int) bool { return m.oplog[i].seconds() >= seconds })
}

func (m *mongo) existing() []namespace.Name { return slices.Sorted(maps.Keys(m.collections)) }

// keyDocument is {_id: key}.
func keyDocument(key int32) bson.Raw {
	return bsoncore.BuildDocument(nil, bsoncore.AppendInt32Element(nil, "_id", key))
}

// document is nil for version zero.
func document(key, version int32) bson.Raw {
	if version == 0 {
		return nil
	}
	return bsoncore.BuildDocument(nil, bsoncore.AppendInt32Element(bsoncore.AppendInt32Element(nil, "_id", key), "v", version))
}

// keyIn reads a bound, which is open if it is nil.
func keyIn(bound bson.Raw, open int32) int32 {
	if bound == nil {
		return open
	}
	return bound.Lookup("_id").Int32()
}
