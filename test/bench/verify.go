package main

import (
	"bytes"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"
	"go.mongodb.org/mongo-driver/v2/bson"
)

// compareEvery is how often an event's whole document is compared with MongoDB's. Every event's key is checked.
const compareEvery = 199

// verifier holds what arrived against a backlog.
type verifier struct {
	*rig
	*backlog
	missing map[bson.ObjectID]int
	arrived int
}

// verify checks a stream of pages or of Debezium's messages, and times it by the server's clock.
// Unless it must be whole, it may have been cut short.
func (r *rig) verify(js jetstream.JetStream, stream string, b *backlog, whole bool) (s sample) {
	v := verifier{rig: r, backlog: b, missing: maps.Clone(b.want)}
	var first, last time.Time
	var inFirst int
	r.scan(js, stream, func(data []byte, stored time.Time) {
		before := v.arrived
		if v.message(gjson.ParseBytes(data)); v.arrived == before {
			return
		}
		if last, s.bytes = stored, s.bytes+len(data); before == 0 {
			first, inFirst = stored, v.arrived
		}
	})
	if v.arrived == 0 || v.arrived > b.events || whole && v.arrived != b.events {
		r.Fatalf("%s: %d of %d events arrived", b.name, v.arrived, b.events)
	}
	s.events, s.rate = v.arrived, float64(v.arrived-inFirst)/last.Sub(first).Seconds()
	return s
}

// scan reads all that a stream holds.
func (r *rig) scan(js jetstream.JetStream, stream string, visit func(data []byte, stored time.Time)) {
	consumer, err := js.OrderedConsumer(r.Context(), stream, jetstream.OrderedConsumerConfig{})
	r.check(err)
	messages, err := consumer.Messages(jetstream.PullMaxBytes(24 << 20))
	r.check(err)
	defer messages.Stop()
	for pending := uint64(1); pending > 0; {
		message, err := messages.Next(jetstream.NextMaxWait(time.Minute))
		r.check(err)
		meta, err := message.Metadata()
		r.check(err)
		visit(message.Data(), meta.Timestamp)
		pending = meta.NumPending
	}
}

func (v *verifier) message(message gjson.Result) {
	if !message.Get("listener").Exists() {
		after := document(message.Get("after"))
		v.event(gjson.Get(after, "_id"), func() string { return after })
		return
	}
	message.Get("events").ForEach(func(_, event gjson.Result) bool {
		if seq := event.Get("seq").Int(); seq != int64(v.arrived+1) {
			v.Fatalf("%s: seq %d follows %d", v.name, seq, v.arrived)
		}
		v.event(event.Get("key"), func() string { return document(event.Get("record.after")) })
		return true
	})
}

// document is the JSON of an image, which Debezium's format wraps in a string.
func document(image gjson.Result) string {
	if image.Type == gjson.Null {
		return ""
	}
	return image.String()
}

func (v *verifier) event(key gjson.Result, after func() string) {
	v.arrived++
	if !key.Exists() {
		return // Debezium's sink sends a delete without its key
	}
	id, err := bson.ObjectIDFromHex(key.Get("$oid").Str)
	if v.missing[id]--; err != nil || v.missing[id] < 0 {
		v.Fatalf("%s: unexpected event for %s", v.name, key.Raw)
	}
	if v.arrived%compareEvery == 1 && !v.reshaped {
		v.compare(id, after())
	}
}

func (v *verifier) compare(id bson.ObjectID, after string) {
	var stored, delivered bson.D
	for i := 0; i < max(v.collections, 1) && stored == nil; i++ {
		_ = v.db.Collection(collectionName(i)).FindOne(v.Context(), bson.M{"_id": id}).Decode(&stored) // stays nil if deleted
	}
	if after != "" {
		v.check(bson.UnmarshalExtJSON([]byte(after), false, &delivered))
	}
	want, _ := bson.MarshalExtJSON(stored, false, false) // both were just decoded
	got, _ := bson.MarshalExtJSON(delivered, false, false)
	if !bytes.Equal(want, got) {
		v.Fatalf("%s: MongoDB has\n%.2000s\nbut the event has\n%.2000s", v.name, want, got)
	}
}
