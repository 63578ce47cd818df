package reader

import (
	"context"
	"sync"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/source"
)

// feed reads each change stream in a goroutine of its own, so that MongoDB prepares the next reply while this one is
// worked on.
type feed struct {
	streams source.Streams
	replies []chan reply
	lanes   *lanes
	// settle passes a cluster time as soon as it is known to be complete, where something is waiting for that:
	// another lane, or the end of a transaction.
	settle  bool
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type reply struct {
	source.Batch
	err error
}

func startFeed(ctx context.Context, streams source.Streams, start cursor.Token, transactions bool) *feed {
	f := &feed{streams: streams, lanes: newLanes(len(streams), start), settle: transactions || len(streams) > 1}
	ctx, f.cancel = context.WithCancel(ctx)
	for _, stream := range streams {
		replies := make(chan reply, 1)
		f.replies = append(f.replies, replies)
		f.running.Go(func() {
			for err := error(nil); err == nil; {
				var batch source.Batch
				batch, err = stream.Next(ctx)
				select {
				case replies <- reply{batch, err}:
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return f
}

// awaited yields the reply to pass to take.
func (f *feed) awaited() <-chan reply { return f.replies[f.lanes.slowest()] }

// take returns the events that are next in order, and the token up to which there are no others.
func (f *feed) take(r reply) ([]event, cursor.Token, error) {
	switch {
	case r.err != nil:
		return nil, "", r.err
	case f.settle:
		return f.lanes.add(r.Events, r.Settled)
	default:
		return f.lanes.add(r.Events, r.Through)
	}
}

func (f *feed) stop(ctx context.Context) {
	f.cancel()
	f.running.Wait()
	f.streams.Close(ctx)
}
