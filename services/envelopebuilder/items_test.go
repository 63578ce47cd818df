package envelopebuilder_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

const maxPage = 200_000

// writer is an Items with a map for its Object Store.
type writer struct {
	*testing.T
	*envelopebuilder.Items
	objects map[string]string
	failure error
}

func newWriter(t *testing.T, spec listener.Listener) *writer {
	spec.Name = "orders"
	config, err := listener.Compile(spec, "shop")
	require.NoError(t, err)
	w := &writer{T: t, objects: map[string]string{}}
	w.Items = envelopebuilder.NewItems(config, maxPage, func(_ uint64, json []byte) (page.Ref, error) {
		ref := page.Ref{Name: fmt.Sprint(len(w.objects)), Bytes: len(json)}
		w.objects[ref.Name] = string(json)
		return ref, w.failure
	})
	return w
}

func (w *writer) insert(id, text string) (bool, error) {
	return w.Event(envelope.Event{Seq: 1, Change: &change.Change{
		Op: change.Insert, NS: orders, Key: marshal(w.T, bson.M{"_id": id}), After: marshal(w.T, bson.M{"text": text}),
	}})
}

// only is the one item written, which must fit in a page.
func (w *writer) only() frame.Item {
	data, err := frame.Seal(w.Frame, frame.Events{})
	require.NoError(w, err)
	_, records, err := frame.Open[frame.Events](data)
	require.NoError(w, err)
	items := itemsOf(w.T, records)
	require.Len(w, items, 1)
	require.Less(w, len(items[0].JSON)+len(items[0].Key), maxPage-150)
	return items[0]
}

func itemsOf(t *testing.T, records []byte) (items []frame.Item) {
	reader := frame.ReadItems(records)
	for item := (frame.Item{}); reader.Next(&item); {
		items = append(items, item)
	}
	require.NoError(t, reader.Err())
	return items
}

func TestAnEventOfAnySizeFitsInAPageAndArrivesWhole(t *testing.T) {
	for _, idSize := range []int{1, 30_000, 40_000, maxPage} {
		for _, textSize := range []int{1, maxPage - 500, maxPage - 300, maxPage, 3 * maxPage} {
			w := newWriter(t, listener.Listener{DataURITemplate: "https://example.com/{{key}}/{{record.text}}"})
			id, text := strings.Repeat("k", idSize), strings.Repeat("t", textSize)
			_, err := w.insert(id, text)
			require.NoError(t, err)
			var event page.Event
			require.NoError(t, json.Unmarshal(w.only().JSON, &event))
			for _, part := range event.Parts() {
				if ref := *part.Ref; ref != nil {
					*part.Value = json.RawMessage(w.objects[ref.Name])
				}
			}
			require.True(t, string(event.Key) == `"`+id+`"` && string(event.Record) == `{"after":{"text":"`+text+`"}}`, "%d and %d bytes", idSize, textSize)
			require.True(t, idSize+textSize > 2 || len(w.objects) == 0, "a small event is stored in its page")
		}
	}
}

func TestAMessageTooLargeForNATSBecomesAReference(t *testing.T) {
	w := newWriter(t, listener.Listener{Output: listener.OutputEvents})
	long := strings.Repeat("x", maxPage)
	_, err := w.insert(long, long)
	require.NoError(t, err)
	item := w.only()
	require.Equal(t, "orders.shop.orders", string(item.Subject))
	require.Empty(t, item.JSON)
	for _, text := range [][]byte{item.Ref, item.KeyRef} {
		var ref page.Ref
		require.NoError(t, json.Unmarshal(text, &ref))
		require.True(t, strings.Contains(w.objects[ref.Name], long))
	}
}

func TestAFailureToStoreARecordIsAnErrorAndNoSkip(t *testing.T) {
	for _, output := range []listener.Output{listener.OutputPages, listener.OutputEvents} {
		w := newWriter(t, listener.Listener{Output: output})
		w.failure = errors.New("NATS is full")
		_, err := w.insert("k", strings.Repeat("t", maxPage))
		require.ErrorIs(t, err, w.failure)
		require.Zero(t, w.Skips)
	}
}

func TestAMalformedDocumentIsAnnouncedWithItsKey(t *testing.T) {
	w := newWriter(t, listener.Listener{})
	after := marshal(t, bson.M{"a": "b"})
	after[4] = 0x42 // no BSON type
	delivered, err := w.Event(envelope.Event{Seq: 1, Change: &change.Change{Op: change.Insert, NS: orders, Key: marshal(t, bson.M{"_id": 7}), After: after}})
	require.NoError(t, err)
	require.False(t, delivered)
	require.JSONEq(t, `{"type":"skipped","namespaces":["shop.orders"],"reason":"its BSON is malformed","key":7}`, string(w.only().JSON))
}

func TestANoticeOfVeryManyCollectionsFitsInAPage(t *testing.T) {
	w := newWriter(t, listener.Listener{})
	for i := range maxPage / 5 {
		w.Captured = append(w.Captured, fmt.Sprint("shop.", i))
	}
	w.Notice(page.Notice{Type: page.Gap, All: true})
	var notice page.Notice
	require.NoError(t, json.Unmarshal(w.only().JSON, &notice))
	require.True(t, notice.All)
	require.NotEmpty(t, notice.Namespaces)
}
