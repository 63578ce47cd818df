package batcher

import (
	"context"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/page"
)

const (
	// An atomic batch is synced once but written twice, so it pays only for several small messages.
	minBatch        = 6
	maxBatchMessage = 32 << 10
	// maxSpare bounds the page buffers that are kept for reuse.
	maxSpare = 8 << 20
)

// send starts publishing whatever is ready. With nothing ready, it still records that frames were passed.
func (b *batcher) send(ctx context.Context) {
	b.recycle()
	closed := b.pager.Closed
	if len(b.pager.Ready) == 0 && closed == b.published.Load().Batched {
		return
	}
	messages, consumed := b.pager.Ready, b.consumed
	b.pager.Ready, b.flying, b.consumed = b.flying, messages, 0
	// The newest frame always stays: it holds the envelope-builder's checkpoint.
	keepFrom := min(closed.Frame, b.newest.First)

	b.flight.Start(func() error {
		for len(messages) > 0 {
			n := batchLength(messages, int(min(b.Spec.Retention.Bytes/4, 4<<20)))
			if err := b.publish(ctx, messages[:n]); err != nil {
				return err
			}
			messages = messages[n:]
		}
		b.published.Store(&position{closed, b.published.Load().seq})
		b.trimmer.Consumed(consumed, func(ctx context.Context) error { return b.trim(ctx, closed, keepFrom) })
		return nil
	})
}

// recycle hands the buffers of published pages back to the pager.
func (b *batcher) recycle() {
	kept := 0
	for _, spare := range b.pager.Spare {
		kept += cap(spare)
	}
	for i := range b.flying {
		if m := &b.flying[i]; m.Subject == nil && kept+cap(m.JSON) <= maxSpare {
			b.pager.Spare, kept = append(b.pager.Spare, m.JSON), kept+cap(m.JSON)
		}
	}
	clear(b.flying)
	b.flying = b.flying[:0]
}

// batchLength is how many of the first messages to publish together.
func batchLength(messages []Message, maxBytes int) int {
	n, bytes := 0, 0
	for ; n < min(len(messages), bus.MaxBatch) && len(messages[n].JSON) <= maxBatchMessage && bytes < maxBytes; n++ {
		bytes += len(messages[n].JSON)
	}
	if n < minBatch {
		return 1
	}
	return n
}

func (b *batcher) publish(ctx context.Context, messages []Message) error {
	batch, bytes := make([]*nats.Msg, len(messages)), 0
	for i := range messages {
		batch[i] = b.natsMessage(&messages[i])
		bytes += batch[i].Size()
	}
	if err := b.room.Admit(ctx, b.Spec.Retention.Bytes, bytes); err != nil {
		return err
	}
	before, after := b.published.Load(), messages[len(messages)-1].After
	seq, err := b.Store.Conn.Publish(ctx, bus.AfterStream(before.seq), batch...)
	if err != nil {
		return err
	}
	b.published.Store(&position{after, seq})
	b.Count(int(after.Events - before.Events))
	return nil
}

func (b *batcher) natsMessage(m *Message) *nats.Msg {
	message := &nats.Msg{Subject: string(m.Subject), Data: m.JSON, Header: nats.Header{positionHeader: {formatPosition(m)}}}
	if m.Subject == nil {
		message.Subject = page.Subject(b.Spec.Name)
		return message
	}
	set := func(name string, value []byte) {
		if value != nil {
			message.Header.Set(name, string(value))
		}
	}
	set(page.HeaderKey, m.Key)
	set(page.HeaderKeyRef, m.KeyRef)
	set(page.HeaderRef, m.Ref)
	message.Header.Set(page.HeaderInstance, b.Instance)
	if m.Seq != 0 {
		message.Header.Set(page.HeaderSeq, strconv.FormatUint(m.Seq, 10))
		for _, header := range b.contextHeaders {
			message.Header.Set(header.Name, header.Value)
		}
	}
	return message
}
