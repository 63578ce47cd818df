package inbox

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
)

// fetch reads an object chunk by chunk. The Object Store's own Get makes a push consumer, and a NATS user who may do
// that can write to any subject, so a confined subscriber may not.
func fetch(ctx context.Context, js jetstream.JetStream, ref page.Ref) ([]byte, error) {
	objects, err := js.ObjectStore(ctx, ref.Bucket)
	if err != nil {
		return nil, err
	}
	info, err := objects.GetInfo(ctx, ref.Name)
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, "OBJ_"+ref.Bucket)
	if err != nil {
		return nil, err
	}
	chunks := jetstream.WithGetMsgSubject(fmt.Sprintf("$O.%s.C.%s", ref.Bucket, info.NUID))
	data, digest, next := make([]byte, 0, info.Size), sha256.New(), uint64(1)
	for range info.Chunks {
		chunk, err := stream.GetMsg(ctx, next, chunks)
		if err != nil {
			return nil, err
		}
		data, next = append(data, chunk.Data...), chunk.Sequence+1
		digest.Write(chunk.Data)
	}
	if jetstream.GetObjectDigestValue(digest) != info.Digest {
		return nil, jetstream.ErrDigestMismatch
	}
	return data, nil
}
