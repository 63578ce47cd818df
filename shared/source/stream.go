package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

const (
	// A reply is sized by the events before it, so that memory does not depend on the size of documents.
	replyBytes     = 2 << 20
	maxReplyEvents = 4096
	// mergedAwait is short because, of several streams, the idlest holds the others' events back.
	mergedAwait = 50 * time.Millisecond
)

// ErrSilent means that a stream's server took longer to answer than the query's patience.
var ErrSilent = errors.New("MongoDB did not answer in time")

// Query is what a change stream asks for.
type Query struct {
	// From is inclusive. The zero time is now.
	From   bson.Timestamp
	Stages []bson.Raw
	// After and Before are the fullDocument and fullDocumentBeforeChange options, or empty.
	After, Before options.FullDocument
	// Expanded adds disambiguatedPaths to updates. It also brings events about indexes and collections' options.
	Expanded bool
	// SendableUntil leaves out the events up to that time that MongoDB cannot send, even in fragments.
	SendableUntil bson.Timestamp
	// Await is how long the server waits for an event, and Patience how much longer the client waits for the server.
	Await, Patience time.Duration
}

// Batch is one reply of a change stream.
type Batch struct {
	// Events stay valid: the driver reads each reply into a buffer of its own.
	Events []bson.Raw
	// Through is the token up to which the stream has nothing more. Settled may be later: it passes the whole of
	// that cluster time when the stream is known to have done so.
	Through, Settled cursor.Token
	// Clock is the newest cluster time that the server knew of.
	Clock bson.Timestamp
}

// Stream is a change stream that goes on past invalidations. It is always opened at a time, never from a token,
// since MongoDB refuses a token whose event a changed pipeline no longer lets through.
type Stream struct {
	deployment *Deployment
	scope      scope
	query      Query
	stages     bson.A
	sharded    bool
	// oldTokens is set for MongoDB 6.0.
	oldTokens bool
	session   *mongo.Session
	changes   *mongo.ChangeStream
	batchSize int32
	// invalidated is set when the last batch ended the server's cursor.
	invalidated bool
}

func (s *Stream) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	client := s.deployment.client
	if s.session, err = client.StartSession(options.Session().SetCausalConsistency(false)); err != nil {
		return err
	}
	// With an empty first batch, opening is quick however far the next event is.
	o := options.ChangeStream().SetBatchSize(0).SetMaxAwaitTime(cmp.Or(s.query.Await, time.Second))
	if !s.query.From.IsZero() {
		from := s.query.From
		o.SetStartAtOperationTime(&from)
	}
	if s.query.After != "" {
		o.SetFullDocument(s.query.After)
	}
	if s.query.Before != "" {
		o.SetFullDocumentBeforeChange(s.query.Before)
	}
	if s.query.Expanded {
		o.SetShowExpandedEvents(true)
	}
	if s.oldTokens {
		// Left alone, 6.0 gives an event one token in a stream that splits large events, and another in one that does
		// not. This asks for the one that later versions give too, so that a cursor also outlives an upgrade.
		o.SetCustom(bson.M{"$_generateV2ResumeTokens": true})
	}
	watch := client.Watch
	if s.scope.collection != "" {
		watch = client.Database(s.scope.database).Collection(s.scope.collection).Watch
	} else if s.scope.database != "" {
		watch = client.Database(s.scope.database).Watch
	}
	changes, err := watch(mongo.NewSessionContext(ctx, s.session), append(bson.A{}, s.stages...), o)
	if err != nil {
		return s.explain(err)
	}
	s.changes, s.invalidated = changes, false
	changes.TryNext(ctx) // takes the empty first batch
	return s.explain(changes.Err())
}

func (s *Stream) explain(err error) error {
	return s.deployment.explain(err, "watch "+s.scope.String())
}

// Position is the token up to which the stream has been read. Just after opening, that is its start.
func (s *Stream) Position() cursor.Token {
	data, _ := s.changes.ResumeToken().Lookup("_data").StringValueOK()
	return cursor.Token(cursor.Clip(data))
}

// Next waits for the next reply, which may have no events.
func (s *Stream) Next(ctx context.Context) (Batch, error) {
	if s.invalidated {
		s.query.From = cursor.After(s.Position().ClusterTime()).ClusterTime()
		s.close(ctx)
		if err := s.open(ctx); err != nil {
			return Batch{}, err
		}
	}
	// Not a deadline, which the driver would pass on to the server.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(s.query.Await+s.query.Patience, func() { cancel(ErrSilent) }).Stop()

	var batch Batch
	id, bytes := s.changes.ID(), 0
	s.changes.SetBatchSize(s.batchSize)
	for s.changes.TryNext(ctx) {
		batch.Events = append(slices.Grow(batch.Events, 1+s.changes.RemainingBatchLength()), s.changes.Current)
		if bytes += len(s.changes.Current); s.changes.RemainingBatchLength() == 0 {
			s.batchSize = int32(min(max(replyBytes*len(batch.Events)/bytes, 1), 4*int(s.batchSize), maxReplyEvents))
			break
		}
	}
	if err := s.changes.Err(); err != nil {
		return Batch{}, cmp.Or(context.Cause(ctx), s.explain(err))
	}
	if s.changes.ID() == 0 {
		if s.invalidated = len(batch.Events) > 0 && isInvalidate(batch.Events[len(batch.Events)-1]); !s.invalidated {
			return Batch{}, s.explain(errors.New("the server ended the stream"))
		}
	}
	batch.Through = s.Position()
	batch.Settled = batch.Through
	// On a replica set one cluster time is one oplog entry, and an empty reply comes only between entries.
	// The start time has not been read yet, and a new cursor's empty reply means only that the driver resumed.
	if at := batch.Through.ClusterTime(); len(batch.Events) == 0 && !s.sharded && id == s.changes.ID() && at.After(s.query.From) {
		batch.Settled = cursor.After(at)
	}
	batch.Clock.T, batch.Clock.I, _ = s.session.ClusterTime().Lookup("$clusterTime", "clusterTime").TimestampOK()
	return batch, nil
}

func isInvalidate(event bson.Raw) bool {
	operation, _ := event.Lookup("operationType").StringValueOK()
	return operation == "invalidate"
}

func (s *Stream) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
	defer cancel()
	if s.changes != nil {
		_ = s.changes.Close(ctx) // the server times it out otherwise
	}
	if s.session != nil {
		s.session.EndSession(ctx)
	}
}
