// Package change describes one thing that happened in MongoDB, with its documents still in BSON.
package change

import (
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Op is the kind of a change. The values are stored in frames.
type Op byte

// Operations on one document become events.
const (
	Snapshot Op = 'r' // a row of an epoch's first snapshot
	Backfill Op = 'b' // a row of a later snapshot, read beside live changes
	Insert   Op = 'c'
	Update   Op = 'u'
	Replace  Op = 'p'
	Delete   Op = 'd'
	Leave    Op = 'l' // an update or replacement after which the document no longer matches `where`
)

// The other operations become notices.
const (
	Drop   Op = 'D'
	Rename Op = 'R'
	Skip   Op = 'S' // a change or row that could not be delivered, for the stated Reason
)

// Change is a change event or a snapshot row. Its slices are borrowed from the buffer that it was read from.
type Change struct {
	Op Op
	NS namespace.Name
	// Token orders the change among all others. Rows have none.
	Token []byte
	// Key is MongoDB's documentKey: the _id, and the shard key on a sharded collection.
	Key bson.Raw
	// After, Before and Delta (MongoDB's updateDescription) are nil where they do not exist.
	After, Before, Delta bson.Raw

	// ClusterTime is zero for a row.
	ClusterTime bson.Timestamp
	// WallTime is in milliseconds since 1970: the server's clock for a change, the time of reading for a row.
	WallTime int64
	// Session is the lsid of a transaction, and nil outside one.
	Session   bson.Raw
	TxnNumber int64

	// To is the destination of a Rename. The flags say which of its two names the listener captures.
	To                       namespace.Name
	FromSelected, ToSelected bool
	// Reason explains a Skip.
	Reason string
}

// Skip turns the change into the announcement that it could not be delivered.
func (c *Change) Skip(reason string) {
	c.Op, c.Reason, c.After, c.Before, c.Delta = Skip, reason, nil, nil, nil
}

// Letter is the operation as subscribers see it: r, c, u or d.
func (op Op) Letter() byte {
	switch op {
	case Backfill:
		return 'r'
	case Replace:
		return 'u'
	case Leave:
		return 'd'
	default:
		return byte(op)
	}
}

// IsRow reports whether the operation comes from a snapshot.
func (op Op) IsRow() bool { return op == Snapshot || op == Backfill }
