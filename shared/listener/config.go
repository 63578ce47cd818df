package listener

import (
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/pipeline"
)

// Config is a listener compiled for the services. It is read-only, and safe to share between goroutines.
type Config struct {
	Listener
	Selection Selection
	// Filter is `where`, or nil.
	Filter bson.Raw
	// Stages is `pipeline` or `cursor.pipeline`.
	Stages   pipeline.Pipeline
	Capture  Capture
	Snapshot Snapshot
	// Mask is `field.exclude.list` and `field.renames`.
	Mask     fields.Mask
	Envelope envelope.Options
	Driver   Driver
	Retry    Retry
	// Start is `startAt` or `capture.start.op.time`, or nil.
	Start *Start
	// OneReader is `order: listener`, stated or implied.
	OneReader bool
	// Heartbeat is `heartbeat.interval.ms`; zero is off.
	Heartbeat time.Duration
	// Notes are what `apply` points out about a valid listener.
	Notes Problems
}

// Capture says what is asked of the change stream.
type Capture struct {
	// After and Before are the images that `capture.mode` gives on updates and deletes.
	After, Before bool
	// PostImage takes After from stored post-images instead of a lookup.
	PostImage bool
	// SkipInserts, SkipUpdates and SkipDeletes are `skipped.operations`.
	SkipInserts, SkipUpdates, SkipDeletes bool
	// FailOversize stops at an event over MongoDB's 16 MB instead of splitting it.
	FailOversize bool
	// SkipOver skips an event with an image of more bytes than this; zero skips none.
	SkipOver int
	// MaxAwait is `cursor.max.await.time.ms`, or zero.
	MaxAwait time.Duration
}

// Snapshot says when and how collections are read whole.
type Snapshot struct {
	Mode SnapshotMode
	// NewCollections backfills a collection that an edit adds.
	NewCollections bool
	// ApplyPipeline passes rows through the pipeline.
	ApplyPipeline bool
	// Includes is `snapshot.include.collection.list`; it is never nil.
	Includes func(namespace.Name) bool
	// Overrides are the filters of `snapshot.collection.filter.overrides`.
	Overrides map[namespace.Name]bson.Raw
	// Threads, FetchSize and ChunkSize are zero unless a property sets them.
	Threads, FetchSize, ChunkSize int
}

// Driver holds the `mongodb.*` properties. Zero values are unset, and the URI's own options win.
type Driver struct {
	// User and Password are kept as written, with any ${NAME} in them.
	User, Password, AuthSource string
	TLS, AnyHostname           bool

	ConnectTimeout, SelectionTimeout, HeartbeatInterval, SocketTimeout time.Duration
}

// Retry says how a listener goes on after an error from MongoDB.
type Retry struct {
	// Max is `errors.max.retries`; a negative number is endless.
	Max int
	// Wait is `retriable.restart.connector.wait.ms`, or zero for a back-off.
	Wait time.Duration
}

// Start is a place in the oplog: just after Token (a resume token's _data) if there is one, else at Time.
type Start struct {
	Time  bson.Timestamp
	Token string
}
