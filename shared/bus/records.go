package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/mongocdc/mongocdc/shared/page"
)

// Records is a listener's Object Store of JSON that is too large for a page.
//
// A name begins with the seq of its event, so what is older than the oldest kept page can be found, along with
// anything that a failed attempt left behind. It ends at random, so two replicas never write the same object.
type Records struct {
	bucket string
	store  jetstream.ObjectStore
}

// Records opens a listener's Object Store.
func (c *Conn) Records(ctx context.Context, pipe Pipe) (*Records, error) {
	store, err := c.JetStream.ObjectStore(ctx, pipe.Records())
	if err != nil {
		return nil, Explain(err)
	}
	return &Records{pipe.Records(), store}, nil
}

// Put stores JSON that belongs to the event with the given seq.
func (r *Records) Put(ctx context.Context, seq uint64, json []byte) (page.Ref, error) {
	ref := page.Ref{Bucket: r.bucket, Name: fmt.Sprintf("%d-%s", seq, nuid.Next()), Bytes: len(json)}
	if _, err := r.store.PutBytes(ctx, ref.Name, json); err != nil {
		return page.Ref{}, Explain(err)
	}
	return ref, nil
}

// Sizes lists the stored objects, each with the seq of its event.
func (r *Records) Sizes(ctx context.Context) ([]Record, error) {
	objects, err := r.store.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, Explain(err)
	}
	records := make([]Record, len(objects))
	for i, object := range objects {
		seq, _, _ := strings.Cut(object.Name, "-")
		records[i] = Record{Name: object.Name, Bytes: object.Size}
		records[i].Seq, _ = strconv.ParseUint(seq, 10, 64) // a name that is not ours counts as oldest
	}
	return records, nil
}

// Record is a stored object.
type Record struct {
	Name       string
	Seq, Bytes uint64
}

// Delete removes an object, if it is there.
func (r *Records) Delete(ctx context.Context, name string) error {
	if err := r.store.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
		return Explain(err)
	}
	return nil
}
