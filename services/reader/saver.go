package reader

import (
	"context"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/pace"
)

// saveInterval is the least time between two writes of the cursor. What a crash leaves unsaved is published again,
// and the envelope-builder drops it.
const saveInterval = 250 * time.Millisecond

// saver merges published progress into the stored cursor, in the background.
type saver struct {
	task *fleet.Task
	// failed yields the error that ends the saver.
	failed chan error
	news   pace.Signal
	cancel context.CancelFunc
	done   chan struct{}

	mu sync.Mutex
	// progress is all that has been published, and saved the token up to which the cursor has it.
	progress cursor.Progress
	saved    cursor.Token
}

func startSaver(ctx context.Context, task *fleet.Task) *saver {
	s := &saver{task: task, failed: make(chan error, 1), news: pace.NewSignal(), done: make(chan struct{})}
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer close(s.done)
		s.failed <- pace.Every(ctx, saveInterval, func() error {
			if err := s.news.Wait(ctx, time.Hour); err != nil {
				return err
			}
			return s.save(ctx)
		})
	}()
	return s
}

// published takes the progress of the next frame.
func (s *saver) published(progress cursor.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress.Replaced = append(s.progress.Replaced, progress.Replaced...)
	s.progress = progress
	s.news.Raise()
}

func (s *saver) save(ctx context.Context) error {
	s.mu.Lock()
	progress, saved := s.progress, s.saved
	s.mu.Unlock()
	if progress.To == saved {
		return nil
	}
	if _, err := s.task.Store.Cursors.Change(ctx, s.task.Key(), func(c *cursor.Cursor) error { return c.Merge(progress) }); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.saved, s.progress.Replaced = progress.To, s.progress.Replaced[len(progress.Replaced):]
	return nil
}

// stop ends the saver, and saves what is left.
func (s *saver) stop(ctx context.Context) error {
	s.cancel()
	<-s.done
	return s.save(ctx)
}
