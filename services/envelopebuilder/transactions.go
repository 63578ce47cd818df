package envelopebuilder

import (
	"bytes"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
)

// Transactions are those whose events are being delivered. All events of a transaction share one cluster time, so it
// has ended once the stream is past that. On a sharded cluster, several may share it.
type Transactions struct {
	At   bson.Timestamp `json:"at"`
	Open []*Transaction `json:"open"`
}

// Transaction counts the events of one transaction.
type Transaction struct {
	ID      string           `json:"id"`
	Session bson.Raw         `json:"session"`
	Number  int64            `json:"number"`
	Millis  int64            `json:"millis"`
	Events  uint64           `json:"events"`
	Counts  []envelope.Count `json:"counts"`
}

// join counts a change into its transaction, and returns its place there, valid until the next call.
func (m *Machine) join(c *change.Change) *envelope.Position {
	if !m.WithTransactions || c.Session == nil {
		return nil
	}
	open := &m.Transactions
	i := slices.IndexFunc(open.Open, func(t *Transaction) bool { return t.Number == c.TxnNumber && bytes.Equal(t.Session, c.Session) })
	if i < 0 {
		i, open.At = len(open.Open), c.ClusterTime
		open.Open = append(open.Open, &Transaction{
			ID: envelope.TransactionID(c), Session: bytes.Clone(c.Session), Number: c.TxnNumber, Millis: envelope.SourceMillis(c),
		})
		m.Out.Begin(open.Open[i])
	}
	t := open.Open[i]
	j := slices.IndexFunc(t.Counts, func(count envelope.Count) bool { return count.NS == c.NS })
	if j < 0 {
		j, t.Counts = len(t.Counts), append(t.Counts, envelope.Count{NS: c.NS})
	}
	t.Events++
	t.Counts[j].Events++
	m.position = envelope.Position{ID: t.ID, TotalOrder: t.Events, CollectionOrder: t.Counts[j].Events}
	return &m.position
}

// reach says that the stream has come to a cluster time.
func (m *Machine) reach(at bson.Timestamp) {
	if m.Transactions.Open != nil && at.After(m.Transactions.At) {
		m.endTransactions()
	}
}

func (m *Machine) endTransactions() {
	for _, t := range m.Transactions.Open {
		m.Out.End(t)
	}
	m.Transactions = Transactions{}
}
