package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/mongocdc/mongocdc/shared/fault"
)

const (
	requestTimeout = 10 * time.Second
	// headerRoom is left free in a message, because headers count towards the server's max_payload.
	headerRoom = 1 << 10
	// MaxBatch is the most messages that a server takes in one atomic batch by default.
	MaxBatch = 1000
)

// Server error codes that the client library has no name for.
const (
	codeInsufficientResources jetstream.ErrorCode = 10023
	codeAccountResources      jetstream.ErrorCode = 10002
	codeWriteInFlight         jetstream.ErrorCode = 10164
)

// ErrFenced means that someone else wrote first, and nothing was stored.
var ErrFenced = fault.Mark(fault.Stale, errors.New("another replica wrote first"))

// Fence makes a write conditional. The zero value is no condition.
type Fence struct {
	header string
	seq    uint64
}

// AfterStream lets a write through only if the stream's last sequence is seq.
func AfterStream(seq uint64) Fence { return Fence{jetstream.ExpectedLastSeqHeader, seq} }

// AfterSubject lets a write through only if the last sequence on its subject is seq.
func AfterSubject(seq uint64) Fence { return Fence{jetstream.ExpectedLastSubjSeqHeader, seq} }

// Publish stores the messages next to each other, all or none, and returns the last one's sequence.
// After any error but ErrFenced they may or may not have been stored.
//
// A fence compares a number, not a writer, so a writer must wait for one Publish before it starts the next.
func (c *Conn) Publish(ctx context.Context, fence Fence, messages ...*nats.Msg) (uint64, error) {
	if fence.header != "" {
		messages[0].Header.Set(fence.header, strconv.FormatUint(fence.seq, 10))
	}
	last := messages[len(messages)-1]
	if len(messages) > 1 {
		batch := nuid.Next()
		last.Header.Set("Nats-Batch-Commit", "1")
		for i, message := range messages {
			message.Header.Set("Nats-Batch-Id", batch)
			message.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
			if message == last {
				break
			}
			if err := c.NATS.PublishMsg(message); err != nil {
				return 0, Explain(err)
			}
		}
	}
	ack, err := c.JetStream.PublishMsg(ctx, last)
	if err != nil {
		return 0, Explain(err)
	}
	return ack.Sequence, nil
}

// Explain gives an error from NATS its consequences and its fix.
func Explain(err error) error {
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return fmt.Errorf("NATS: %w", err)
	}
	switch api.ErrorCode {
	case jetstream.JSErrCodeStreamWrongLastSequence, codeWriteInFlight:
		return ErrFenced
	case codeInsufficientResources, codeAccountResources:
		return fault.Mark(fault.Full, fmt.Errorf("the NATS store is full; free disk, raise its max_file_store, or lower retention.bytes: %w", err))
	case jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return fmt.Errorf("this NATS server has no JetStream; start it with --jetstream: %w", err)
	default:
		return fmt.Errorf("NATS: %w", err)
	}
}
