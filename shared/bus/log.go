package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/frame"
)

const (
	// maxPart bounds a message between services, and so what a consumer has to buffer.
	maxPart = 4 << 20
	// partHeader is "index/count", from 1, on the messages of a frame that needs several.
	partHeader = "Mongocdc-Part"
)

// Span is the sequences of a frame's first and last message.
type Span struct{ First, Last uint64 }

// Entry is a stored frame.
type Entry struct {
	Span
	Data []byte
	// Size is the bytes that it takes in the stream.
	Size int
	// Stored is the server's time of writing, and Pending the number of messages that followed at delivery.
	Stored  time.Time
	Pending uint64
}

// Log is an internal stream, seen as a list of frames. A frame too large for one message is stored as an atomic
// batch of parts, which trimming removes like any other message.
type Log struct {
	conn   *Conn
	pipe   Pipe
	stage  Stage
	stream jetstream.Stream
}

// Log opens one of a listener's internal streams.
func (c *Conn) Log(ctx context.Context, pipe Pipe, stage Stage) (*Log, error) {
	stream, err := c.Stream(ctx, pipe.Stream(stage))
	return &Log{c, pipe, stage, stream}, err
}

// Stream opens a stream that must exist.
func (c *Conn) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	stream, err := c.JetStream.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fault.Mark(fault.Lasting, fmt.Errorf("%w: %s was removed from NATS; delete the listener and apply it again", err, name))
	} else if err != nil {
		return nil, Explain(err)
	}
	return stream, nil
}

// FrameSize is the size at which a frame is sent. Larger ones would save little more, and cost memory.
func (l *Log) FrameSize() int { return l.partSize() / 2 }

func (l *Log) partSize() int { return min(l.conn.MaxPayload(), maxPart) }

// Append stores a frame.
func (l *Log) Append(ctx context.Context, topic Topic, fence Fence, data []byte) (Span, error) {
	stored, packed, done := pack(data)
	defer done()
	var parts []*nats.Msg
	for part := range slices.Chunk(stored, l.partSize()) {
		parts = append(parts, &nats.Msg{Subject: l.pipe.subject(l.stage, topic), Header: nats.Header{}, Data: part})
	}
	for i, part := range parts {
		if len(parts) > 1 {
			part.Header.Set(partHeader, fmt.Sprintf("%d/%d", i+1, len(parts)))
		}
		if packed {
			part.Header.Set(packedHeader, packedWith)
		}
	}
	last, err := l.conn.Publish(ctx, fence, parts...)
	return Span{last - uint64(len(parts)) + 1, last}, err
}

// AppendHeader stores a frame that has no records.
func AppendHeader[Header any](ctx context.Context, l *Log, topic Topic, fence Fence, header Header) (Span, error) {
	data, err := frame.Seal(frame.Begin(nil), header)
	if err != nil {
		return Span{}, err
	}
	return l.Append(ctx, topic, fence, data)
}

// Last reads the newest frame on a topic. Its Data is nil if there is none.
// On a cluster it may be out of date, which the fence of the next write then reveals.
func (l *Log) Last(ctx context.Context, topic Topic) (Entry, error) {
	message, err := l.stream.GetLastMsgForSubject(ctx, l.pipe.subject(l.stage, topic))
	return l.assemble(ctx, message, err)
}

// Next reads the first frame on a topic after a sequence. Its Data is nil if there is none yet.
func (l *Log) Next(ctx context.Context, topic Topic, after uint64) (Entry, error) {
	message, err := l.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(l.pipe.subject(l.stage, topic)))
	return l.assemble(ctx, message, err)
}

// assemble completes the frame that a fetched message is a part of.
func (l *Log) assemble(ctx context.Context, message *jetstream.RawStreamMsg, err error) (Entry, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Entry{}, nil
	} else if err != nil {
		return Entry{}, Explain(err)
	}
	entry := Entry{Span: spanOf(message.Sequence, message.Header), Stored: message.Time}
	for seq := entry.First; seq <= entry.Last; seq++ {
		part := message
		if seq != message.Sequence {
			if part, err = l.stream.GetMsg(ctx, seq); err != nil {
				return Entry{}, Explain(err)
			}
		}
		entry.Data = append(entry.Data, part.Data...)
	}
	entry.unpack(message.Header, new([]byte))
	return entry, nil
}

// spanOf is the span of the frame that a message belongs to.
func spanOf(seq uint64, header nats.Header) Span {
	indexText, countText, _ := strings.Cut(header.Get(partHeader), "/")
	if countText == "" {
		return Span{seq, seq}
	}
	index, _ := strconv.ParseUint(indexText, 10, 32) // nonsense gives bytes that frame.Open refuses
	count, _ := strconv.ParseUint(countText, 10, 32)
	return Span{seq - index + 1, seq - index + count}
}

// State is the stream's present extent, with the number of messages on each topic that matches.
func (l *Log) State(ctx context.Context, topics ...Topic) (jetstream.StreamState, error) {
	var options []jetstream.StreamInfoOpt
	for _, topic := range topics {
		options = append(options, jetstream.WithSubjectFilter(l.pipe.subject(l.stage, topic)))
	}
	// Info is not safe for concurrent use, so each call gets a handle of its own.
	stream, err := l.conn.Stream(ctx, l.pipe.Stream(l.stage))
	if err != nil {
		return jetstream.StreamState{}, err
	}
	info := stream.CachedInfo()
	if len(options) > 0 {
		if info, err = stream.Info(ctx, options...); err != nil {
			return jetstream.StreamState{}, Explain(err)
		}
	}
	return info.State, nil
}

// Jobs are those that have frames in ROWS.
func (l *Log) Jobs(ctx context.Context) ([]cursor.JobID, error) {
	state, err := l.State(ctx, AllTopics)
	var jobs []cursor.JobID
	for subject := range state.Subjects {
		var job cursor.JobID
		if _, err := fmt.Sscanf(subject, l.pipe.subject(l.stage, "%d."), &job); err == nil && !slices.Contains(jobs, job) {
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// Trim removes a topic's messages before a sequence. That must be one the stream has reached: a later one would move
// the stream's end.
func (l *Log) Trim(ctx context.Context, topic Topic, before uint64) error {
	if before <= 1 {
		return nil // zero would mean everything
	}
	options := []jetstream.StreamPurgeOpt{jetstream.WithPurgeSequence(before)}
	if topic != AllTopics {
		options = append(options, jetstream.WithPurgeSubject(l.pipe.subject(l.stage, topic)))
	}
	if err := l.stream.Purge(ctx, options...); err != nil {
		return Explain(err)
	}
	return nil
}

// Clear removes all of a topic's messages.
func (l *Log) Clear(ctx context.Context, topic Topic) error {
	if err := l.stream.Purge(ctx, jetstream.WithPurgeSubject(l.pipe.subject(l.stage, topic))); err != nil {
		return Explain(err)
	}
	return nil
}
