package frame_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

var header = frame.Changes{
	Era: cursor.Era{Epoch: 2, Generation: 3}, Origin: cursor.Origin{Start: "82", Snapshot: 4, Gap: cursor.GapReset},
	Slots: cursor.AllSlots, From: "83", To: "84",
	Hold: &frame.Hold{After: 5, Patience: 6, Place: frame.Place{Job: 7, Range: 8, Next: bson.Raw{5, 0, 0, 0, 0}, Rows: 9}},
}

type generator struct{ *rand.Rand }

// bytes is nil or up to a few hundred, so that lengths take one byte or two.
func (g generator) bytes() (field []byte) {
	for range g.IntN(3) * g.IntN(100) {
		field = append(field, byte(g.Uint32()))
	}
	return field
}

func (g generator) change() change.Change {
	c := change.Change{
		Op: change.Op("rbcupdlDRS"[g.IntN(10)]), NS: namespace.Name(g.bytes()), Token: g.bytes(),
		Key: g.bytes(), After: g.bytes(), Before: g.bytes(), Delta: g.bytes(), Session: g.bytes(),
		ClusterTime: bson.Timestamp{T: g.Uint32(), I: g.Uint32()}, WallTime: int64(g.Uint64()), TxnNumber: int64(g.Uint64()),
	}
	switch c.Op {
	case change.Rename:
		c.To, c.FromSelected, c.ToSelected = namespace.Name(g.bytes()), g.IntN(2) == 0, g.IntN(2) == 0
	case change.Skip:
		c.Reason = string(g.bytes())
	}
	return c
}

func (g generator) item() frame.Item {
	item := frame.Item{Kind: []frame.Kind{frame.PageEvent, frame.PageNotice, frame.Message}[g.IntN(3)], JSON: g.bytes()}
	if item.Kind == frame.Message {
		item.Subject, item.Seq, item.Key, item.Ref, item.KeyRef = g.bytes(), g.Uint64(), g.bytes(), g.bytes(), g.bytes()
	}
	return item
}

// codec writes and reads one kind of record.
type codec[Record any] struct {
	generate func(generator) Record
	write    func([]byte, Record) []byte
	read     func([]byte) ([]Record, error)
}

var changes = codec[change.Change]{
	generate: generator.change,
	write:    func(dst []byte, c change.Change) []byte { return frame.AppendChange(dst, &c) },
	read: func(records []byte) (all []change.Change, _ error) {
		var reader frame.ChangeReader
		reader.Reset(records)
		for c := (change.Change{}); reader.Next(&c); {
			all = append(all, c)
		}
		return all, reader.Err()
	},
}

var items = codec[frame.Item]{
	generate: generator.item,
	write: func(dst []byte, item frame.Item) []byte {
		return frame.EndItem(append(frame.BeginItem(dst, item.Kind), item.JSON...), len(dst), item)
	},
	read: func(records []byte) (all []frame.Item, _ error) {
		reader := frame.ReadItems(records)
		for item := (frame.Item{}); reader.Next(&item); {
			all = append(all, item)
		}
		return all, reader.Err()
	},
}

func (c codec[Record]) sample(t testing.TB, seed uint64) (written []Record, data []byte) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	data = frame.Begin([]byte("used before"))
	for range g.IntN(6) {
		written = append(written, c.generate(g))
		data = c.write(data, written[len(written)-1])
	}
	require.Equal(t, written != nil, frame.HasRecords(data))
	data, err := frame.Seal(data, header)
	require.NoError(t, err)
	return written, data
}

func (c codec[Record]) testRoundTrip(t *testing.T) {
	for seed := range uint64(300) {
		written, data := c.sample(t, seed)
		opened, records, err := frame.Open[frame.Changes](data)
		require.NoError(t, err)
		require.Equal(t, header, opened)
		read, err := c.read(records)
		require.NoError(t, err)
		require.Equal(t, written, read, "seed %d", seed)
	}
}

func (c codec[Record]) testCutRecord(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 0))}
	for range 30 {
		record := c.write(nil, c.generate(g))
		for cut := 1; cut < len(record); cut++ {
			read, err := c.read(record[:cut])
			require.ErrorIs(t, err, frame.ErrDamaged)
			require.Empty(t, read)
		}
	}
}

// fuzz checks that any bytes are read or refused, and that what is read survives being written again.
func (c codec[Record]) fuzz(f *testing.F) {
	for seed := range uint64(8) {
		_, data := c.sample(f, seed)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, records, err := frame.Open[frame.Changes](data)
		if err != nil {
			require.True(t, fault.Is(err, fault.Lasting))
			records = data
		}
		read, _ := c.read(records)
		var written []byte
		for _, record := range read {
			written = c.write(written, record)
		}
		again, err := c.read(written)
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}

func TestChangesSurviveAFrame(t *testing.T)  { changes.testRoundTrip(t) }
func TestItemsSurviveAFrame(t *testing.T)    { items.testRoundTrip(t) }
func TestACutChangeIsNeverRead(t *testing.T) { changes.testCutRecord(t) }
func TestACutItemIsNeverRead(t *testing.T)   { items.testCutRecord(t) }
func FuzzChanges(f *testing.F)               { changes.fuzz(f) }
func FuzzItems(f *testing.F)                 { items.fuzz(f) }

func TestACutFrameIsDamaged(t *testing.T) {
	_, data := changes.sample(t, 1)
	for cut := range data {
		_, _, err := frame.Open[frame.Changes](data[:cut])
		require.ErrorIs(t, err, frame.ErrDamaged, "%d bytes", cut)
	}
}

func TestANewerFormatAsksForAnUpgradeAndIsNotTakenForDamage(t *testing.T) {
	_, data := changes.sample(t, 1)
	data[0]++
	_, _, err := frame.Open[frame.Changes](data)
	require.ErrorContains(t, err, "upgrade mongocdc")
	require.NotErrorIs(t, err, frame.ErrDamaged)
	require.True(t, fault.Is(err, fault.Lasting))
}
