package batcher

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// positionHeader is on every published message: a format version, the fields of store.Batched, and Message.FirstSeq.
const (
	positionHeader  = "Mongocdc-Position"
	positionVersion = 1
)

func formatPosition(m *Message) string {
	text := make([]byte, 0, 64)
	for _, n := range [...]uint64{positionVersion, m.After.Frame, uint64(m.After.Skip), m.After.Pages, m.After.Events, m.FirstSeq} {
		text = append(strconv.AppendUint(text, n, 10), ' ')
	}
	return string(text[:len(text)-1])
}

// stamp is what a stored message says of its place.
type stamp struct {
	after    store.Batched
	firstSeq uint64
	// exists is false for a message that is gone, and ours for one that somebody else published on the subject.
	exists, ours bool
}

func readStamp(ctx context.Context, pages jetstream.Stream, seq uint64) (stamp, error) {
	message, err := pages.GetMsg(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return stamp{}, nil
	} else if err != nil {
		return stamp{}, bus.Explain(err)
	}
	s, version := stamp{exists: true}, 0
	_, err = fmt.Sscan(message.Header.Get(positionHeader), &version, &s.after.Frame, &s.after.Skip, &s.after.Pages, &s.after.Events, &s.firstSeq)
	if version > positionVersion {
		return s, fault.Mark(fault.Lasting, fmt.Errorf("a stored page has format %d, and this mongocdc reads up to %d; upgrade mongocdc", version, positionVersion))
	}
	s.ours = err == nil
	return s, nil
}

// position is how far the batcher has come, with the sequence of the pages stream at which that held.
type position struct {
	store.Batched
	seq uint64
}

// resume finds where to go on: after the last page, or where the table says if that is further or the page is gone.
func (b *batcher) resume(ctx context.Context) (position, error) {
	pages, err := b.Store.Conn.Stream(ctx, page.Stream(b.Spec.Name))
	if err != nil {
		return position{}, err
	}
	state := pages.CachedInfo().State
	at := position{store.Batched{Frame: 1}, state.LastSeq}
	for seq := state.LastSeq; state.Msgs > 0 && seq >= state.FirstSeq; seq-- {
		last, err := readStamp(ctx, pages, seq)
		if err != nil {
			return at, err
		} else if last.ours {
			at.Batched = last.after
			break
		}
	}
	saved, err := store.IgnoreNotFound(b.Store.Batches.Get(ctx, b.Key()))
	if at.Before(saved.Value) {
		at.Batched = saved.Value
	}
	return at, err
}

// save keeps a copy of a position in the table, unless that has a later one.
func (b *batcher) save(ctx context.Context, at store.Batched) error {
	_, err := b.Store.Batches.Change(ctx, b.Key(), func(saved *store.Batched) error {
		if !saved.Before(at) {
			return store.ErrUnchanged
		}
		*saved = at
		return nil
	})
	return err
}
