package frame

import (
	"encoding/binary"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// AppendChange adds a record to a frame of CHANGES or ROWS.
func AppendChange(dst []byte, c *change.Change) []byte {
	dst = binary.AppendUvarint(dst, uint64(c.Op))
	dst = appendField(dst, c.NS)
	dst = appendField(dst, c.Token)
	dst = appendField(dst, c.Key)
	dst = appendField(dst, c.After)
	dst = appendField(dst, c.Before)
	dst = appendField(dst, c.Delta)
	dst = binary.AppendUvarint(dst, uint64(c.ClusterTime.T))
	dst = binary.AppendUvarint(dst, uint64(c.ClusterTime.I))
	dst = binary.AppendUvarint(dst, uint64(c.WallTime))
	dst = appendField(dst, c.Session)
	dst = binary.AppendUvarint(dst, uint64(c.TxnNumber))
	switch c.Op {
	case change.Rename:
		return append(appendField(dst, c.To), flag(c.FromSelected), flag(c.ToSelected))
	case change.Skip:
		return appendField(dst, c.Reason)
	default:
		return dst
	}
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// ChangeReader reads the records that AppendChange wrote. One reader serves many frames.
type ChangeReader struct {
	decoder
	names namespace.Interner
}

// Reset points the reader at a frame's records.
func (r *ChangeReader) Reset(records []byte) { r.decoder = decoder{rest: records} }

// Next fills in c, whose slices then alias the frame. At the end it returns false; see Err.
func (r *ChangeReader) Next(c *change.Change) bool {
	if len(r.rest) == 0 {
		return false
	}
	*c = change.Change{Op: change.Op(r.number())}
	c.NS = r.names.Name(r.field())
	c.Token = r.field()
	c.Key = r.field()
	c.After = r.field()
	c.Before = r.field()
	c.Delta = r.field()
	c.ClusterTime = bson.Timestamp{T: uint32(r.number()), I: uint32(r.number())}
	c.WallTime = int64(r.number())
	c.Session = r.field()
	c.TxnNumber = int64(r.number())
	switch c.Op {
	case change.Rename:
		c.To, c.FromSelected, c.ToSelected = namespace.Name(r.field()), r.number() == 1, r.number() == 1
	case change.Skip:
		c.Reason = string(r.field())
	}
	return !r.damaged
}
