package envelopebuilder_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/page"
)

const orders, users namespace.Name = "shop.orders", "shop.users"

var cluster = cursor.Cluster{ID: "one"}

// transcript is the machine's output, a line for each item.
type transcript []string

func (t *transcript) say(format string, args ...any) { *t = append(*t, fmt.Sprintf(format, args...)) }

func (t *transcript) Event(e envelope.Event) (bool, error) {
	if t.say("%d %c %s@%d", e.Seq, e.Change.Op, e.Change.NS, e.Change.ClusterTime.T); e.Transaction != nil {
		(*t)[len(*t)-1] += fmt.Sprintf(" %d/%d", e.Transaction.TotalOrder, e.Transaction.CollectionOrder)
	}
	return true, nil
}

func (t *transcript) Notice(n page.Notice) {
	switch n.Type {
	case page.Gap:
		t.say("gap %s-%s", n.From[len("1970-01-01T00:00:"):], n.To[len("1970-01-01T00:00:"):])
	case page.SnapshotFinished:
		t.say("finished %v from %d, %d rows, complete %v", n.Namespaces, n.FromSeq, *n.Rows, *n.Complete)
	default:
		t.say("%s %v", n.Type, n.Namespaces)
	}
}

func (t *transcript) Skipped(c *change.Change)               { t.say("skipped: %s", c.Reason) }
func (t *transcript) Begin(*envelopebuilder.Transaction)     { t.say("begin") }
func (t *transcript) End(ended *envelopebuilder.Transaction) { t.say("end of %d", ended.Events) }

// bench feeds a machine, and replaces it before each frame with one made from its stored checkpoint.
type bench struct {
	*testing.T
	*envelopebuilder.Machine
	out    transcript
	cursor cursor.Cursor
	// rows is the last sequence in ROWS.
	rows uint64
}

func newBench(t *testing.T, snapshot *cursor.Request) *bench {
	b := &bench{T: t}
	b.Machine = &envelopebuilder.Machine{Out: &b.out}
	b.cursor.Place(token(0), cluster, "", snapshot)
	require.NoError(t, b.take(frame.Marker(b.cursor)))
	return b
}

func (b *bench) restart() {
	data, err := frame.Seal(frame.Begin(nil), &b.Checkpoint)
	require.NoError(b, err)
	next := &envelopebuilder.Machine{Out: &b.out, Plan: b.Plan, WithTransactions: b.WithTransactions}
	next.Checkpoint, _, err = frame.Open[envelopebuilder.Checkpoint](data)
	require.NoError(b, err)
	b.Machine = next
}

func (b *bench) take(header frame.Changes, changes ...change.Change) error {
	b.restart()
	span := one(b.Changes + 1)
	if err := b.Enter(span, header); err != nil || b.Awaited != 0 {
		return err
	}
	return b.Apply(span, header, records(changes...))
}

// read takes a reader's frame that reaches from one second to another.
func (b *bench) read(slots cursor.Slots, from, to uint32, changes ...change.Change) {
	b.Helper()
	require.NoError(b, b.take(reach(b.cursor, slots, from, to), changes...))
}

func (b *bench) firstRows(header frame.Rows, rows ...change.Change) error {
	b.restart()
	b.rows++
	return b.FirstRows(one(b.rows), header, records(rows...))
}

func (b *bench) expect(lines ...string) {
	b.Helper()
	require.Equal(b, strings.Join(lines, "\n"), strings.Join(b.out, "\n"))
	b.out = nil
}

func reach(c cursor.Cursor, slots cursor.Slots, from, to uint32) frame.Changes {
	header := frame.Marker(c)
	header.Slots, header.From, header.To = slots, token(from), token(to)
	return header
}

func one(seq uint64) bus.Span { return bus.Span{First: seq, Last: seq} }

func token(second uint32) cursor.Token { return cursor.Before(bson.Timestamp{T: second}) + "04" }

func at(second uint32, op change.Op, ns namespace.Name) change.Change {
	return change.Change{Op: op, NS: ns, Token: []byte(token(second)), ClusterTime: bson.Timestamp{T: second}}
}

func insert(second uint32, ns namespace.Name) change.Change { return at(second, change.Insert, ns) }

func records(changes ...change.Change) (all []byte) {
	for i := range changes {
		all = frame.AppendChange(all, &changes[i])
	}
	return all
}

func slotOf(ns namespace.Name) (slots cursor.Slots) {
	slots.Add(cursor.SlotOf(ns))
	return slots
}

func TestRepeatsAreDroppedSlotBySlot(t *testing.T) {
	b := newBench(t, nil)
	b.read(slotOf(orders), 0, 3, insert(1, orders), insert(3, orders))
	b.read(cursor.AllSlots, 0, 4, insert(1, orders), insert(2, users), insert(3, orders), insert(4, orders))
	b.read(slotOf(users), 0, 2, insert(2, users))
	b.expect("1 c shop.orders@1", "2 c shop.orders@3", "3 c shop.users@2", "4 c shop.orders@4")
}

func TestAFrameFromBeforeAnEditIsDroppedAndReadAgain(t *testing.T) {
	b := newBench(t, nil)
	late := reach(b.cursor, cursor.AllSlots, 0, 2)
	b.cursor.Align(2, nil)
	require.NoError(t, b.take(frame.Marker(b.cursor)))
	require.NoError(t, b.take(late, insert(2, orders)))
	b.expect()
	b.read(cursor.AllSlots, 0, 2, insert(1, users), insert(2, orders))
	b.expect("1 c shop.users@1", "2 c shop.orders@2")
}

func TestAHoleIsAnError(t *testing.T) {
	b := newBench(t, nil)
	require.ErrorIs(t, b.Enter(one(b.Changes+2), frame.Marker(b.cursor)), bus.ErrHole, "in the sequences")
	require.ErrorIs(t, b.take(reach(b.cursor, cursor.AllSlots, 1, 2), insert(2, orders)), bus.ErrHole, "in the tokens")
	b.expect()
}

func TestDamagedRecordsAreAnError(t *testing.T) {
	b := newBench(t, nil)
	whole := records(insert(1, orders))
	require.ErrorIs(t, b.Apply(one(2), reach(b.cursor, cursor.AllSlots, 0, 1), whole[:len(whole)-1]), frame.ErrDamaged)
	require.EqualValues(t, 1, b.Changes)
}

func TestAResetAnnouncesAGapAndSeqGoesOn(t *testing.T) {
	b := newBench(t, nil)
	b.read(cursor.AllSlots, 0, 5, insert(5, orders))
	b.cursor.Place(token(20), cluster, cursor.GapReset, nil)
	b.read(cursor.AllSlots, 20, 21, insert(21, orders))
	b.cursor.Place(token(4), cluster, cursor.GapReset, nil)
	b.read(cursor.AllSlots, 4, 5, insert(5, orders))
	b.expect("1 c shop.orders@5", "gap 05Z-20Z", "2 c shop.orders@21", "gap 04Z-04Z", "3 c shop.orders@5")
}

func TestSkippingAheadRepeatsNothingThatTheOldEpochStillDelivered(t *testing.T) {
	b := newBench(t, nil)
	late := reach(b.cursor, slotOf(orders), 0, 6)
	b.cursor.SkipAhead(token(5), cluster, cursor.GapHistoryLost, nil)
	require.NoError(t, b.take(late, insert(6, orders)))
	b.read(cursor.AllSlots, 5, 8, insert(6, orders), insert(7, users), insert(8, orders))
	b.expect("1 c shop.orders@6", "gap 00Z-05Z", "2 c shop.users@7", "3 c shop.orders@8")
}

func TestEachSideOfARenameIsAnnouncedOnceInItsOwnOrder(t *testing.T) {
	b := newBench(t, nil)
	rename := at(2, change.Rename, orders)
	rename.To, rename.FromSelected, rename.ToSelected = users, true, true
	b.read(slotOf(orders), 0, 2, rename)
	b.read(cursor.AllSlots, 0, 3, insert(1, users), rename, at(3, change.Drop, users))
	b.read(cursor.AllSlots, 0, 3, insert(1, users), rename, at(3, change.Drop, users))
	b.expect("rename [shop.orders]", "1 c shop.users@1", "rename [shop.users]", "drop [shop.users]")
}

func TestASkippedChangeIsAnnouncedAndTakesNoSeq(t *testing.T) {
	b := newBench(t, nil)
	bad := insert(1, orders)
	bad.Skip("too odd")
	b.read(cursor.AllSlots, 0, 2, bad, insert(2, orders))
	b.expect("skipped: too odd", "1 c shop.orders@2")
}

func TestATransactionIsCountedAcrossFramesAndEndsWithItsClusterTime(t *testing.T) {
	b := newBench(t, nil)
	b.WithTransactions = true
	part := func(index int, ns namespace.Name) change.Change {
		c := insert(1, ns)
		c.Token, c.Session, c.TxnNumber = fmt.Append(c.Token, index), bson.Raw{5, 0, 0, 0, 0}, 7
		return c
	}
	header := reach(b.cursor, cursor.AllSlots, 0, 1)
	header.To += "2"
	require.NoError(t, b.take(header, part(1, orders), part(2, users)))
	header.To = token(1) + "3"
	require.NoError(t, b.take(header, part(2, users), part(3, orders)))
	b.expect("begin", "1 c shop.orders@1 1/1", "2 c shop.users@1 2/1", "3 c shop.orders@1 3/2")
	b.read(cursor.AllSlots, 1, 2)
	b.expect("end of 3")
}
