package bus

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/mongocdc/mongocdc/shared/page"
)

// maxChunk is the client library's own size for the messages of an object.
const maxChunk = 128 << 10

// Records is a listener's Object Store of JSON that is too large for a page.
//
// A name begins with the seq of its event, so what is older than the oldest kept page can be found, along with
// anything that a failed attempt left behind. It ends at random, so two replicas never write the same object.
type Records struct {
	conn  *Conn
	pipe  Pipe
	store jetstream.ObjectStore
}

// Records opens a listener's Object Store.
func (c *Conn) Records(ctx context.Context, pipe Pipe) (*Records, error) {
	store, err := c.JetStream.ObjectStore(ctx, pipe.Records())
	if err != nil {
		return nil, Explain(err)
	}
	return &Records{c, pipe, store}, nil
}

// Put stores JSON that belongs to the event with the given seq.
func (r *Records) Put(ctx context.Context, seq uint64, json []byte) (page.Ref, error) {
	ref := page.Ref{Bucket: r.pipe.Records(), Name: fmt.Sprintf("%d-%s", seq, nuid.Next()), Bytes: len(json)}
	meta := jetstream.ObjectMeta{Name: ref.Name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(r.conn.MaxPayload(), maxChunk))}}
	if _, err := r.store.Put(ctx, meta, bytes.NewReader(json)); err != nil {
		return page.Ref{}, Explain(err)
	}
	return ref, nil
}

// Size is the bytes that the store takes.
func (r *Records) Size(ctx context.Context) (uint64, error) {
	stream, err := r.conn.Stream(ctx, r.pipe.recordsStream())
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Bytes, nil
}

// Sweep removes the objects of events before the seq that keepFrom gives, which is asked only if there are any.
// It returns the bytes of those that are left, up to the seq through.
func (r *Records) Sweep(ctx context.Context, keepFrom func() (uint64, error), through uint64) (kept uint64, err error) {
	stream, err := r.conn.Stream(ctx, r.pipe.recordsStream())
	if err != nil || stream.CachedInfo().State.Msgs == 0 {
		return 0, err
	}
	objects, err := r.store.List(ctx)
	if state := stream.CachedInfo().State; errors.Is(err, jetstream.ErrNoObjectsFound) && time.Since(state.LastTime) > time.Hour {
		err = stream.Purge(ctx, jetstream.WithPurgeSequence(state.LastSeq+1)) // chunks of a Put that was killed
	}
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return 0, Explain(err)
	}
	first, err := keepFrom()
	if err != nil {
		return 0, err
	}
	for _, object := range objects {
		text, _, _ := strings.Cut(object.Name, "-")
		seq, _ := strconv.ParseUint(text, 10, 64) // a name that is not ours counts as oldest
		if seq < first {
			err = errors.Join(err, r.remove(ctx, stream, object))
		} else if seq <= through {
			kept += object.Size
		}
	}
	return kept, err
}

// remove purges an object's subjects. The library's Delete would write, which a full store refuses, and leave a
// marker for ever.
func (r *Records) remove(ctx context.Context, stream jetstream.Stream, object *jetstream.ObjectInfo) error {
	for _, subject := range []string{"C." + object.NUID, "M." + base64.URLEncoding.EncodeToString([]byte(object.Name))} {
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject("$O."+object.Bucket+"."+subject)); err != nil {
			return Explain(err)
		}
	}
	return nil
}
