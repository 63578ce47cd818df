package bus_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/frame"
)

// noise is a frame with about so many bytes, which no compression makes smaller.
func noise(t *testing.T, size int) []byte {
	records := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(records)
	data, err := frame.Seal(append(frame.Begin(nil), records...), frame.Events{})
	require.NoError(t, err)
	return data
}

// large takes three messages on a server with the default max_payload.
const small, large = 100, 5 << 19

func add(t *testing.T, log *bus.Log, topic bus.Topic, size int) bus.Span {
	t.Helper()
	span, err := log.Append(t.Context(), topic, bus.Fence{}, noise(t, size))
	require.NoError(t, err)
	return span
}

func requireEntry(t *testing.T, entry bus.Entry, span bus.Span, size int) {
	t.Helper()
	require.Equal(t, span, entry.Span)
	require.True(t, bytes.Equal(noise(t, size), entry.Data), "the frame came back changed")
}

func state(t *testing.T, log *bus.Log) (messages, last uint64) {
	t.Helper()
	state, err := log.State(t.Context())
	require.NoError(t, err)
	return state.Msgs, state.LastSeq
}

func TestFramesOfAnySizeComeBackWhole(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	log := bustest.Log(t, conn, bus.Changes)
	follower := log.Follow(t.Context(), 1)
	defer follower.Stop()
	envelope := len(noise(t, 0))
	var before bus.Span
	for _, size := range []int{0, small, conn.MaxPayload() - envelope, conn.MaxPayload() - envelope + 1, large, 12 << 20, small} {
		span := add(t, log, bus.Frames, size)
		require.Equal(t, before.Last+1, span.First)
		requireEntry(t, bustest.Receive(t, follower.Entries), span, size)
		last, err := log.Last(t.Context(), bus.Frames)
		require.NoError(t, err)
		requireEntry(t, last, span, size)
		next, err := log.Next(t.Context(), bus.Frames, before.Last)
		require.NoError(t, err)
		requireEntry(t, next, span, size)
		before = span
	}
}

func TestAnEmptyTopicHasNoFrame(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Rows)
	span := add(t, log, bus.RangeTopic(1, 0), small)
	last, err := log.Last(t.Context(), bus.RangeTopic(1, 1))
	require.NoError(t, err)
	require.Nil(t, last.Data)
	next, err := log.Next(t.Context(), bus.RangeTopic(1, 0), span.Last)
	require.NoError(t, err)
	require.Nil(t, next.Data)
}

func TestOfRivalsBehindOneFenceExactlyOneWrites(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Events)
	type result struct {
		span bus.Span
		size int
		err  error
	}
	var last uint64
	for round := range 12 {
		fence, results := []bus.Fence{bus.AfterStream(last), bus.AfterSubject(last)}[round%2], make(chan result)
		sizes := [][]int{{small, small + 1}, {large, large + 1}, {large, small}}[round%3]
		for _, size := range sizes {
			data := noise(t, size)
			go func() {
				span, err := log.Append(t.Context(), bus.Frames, fence, data)
				results <- result{span, size, err}
			}()
		}
		winner, loser := bustest.Receive(t, results), bustest.Receive(t, results)
		if winner.err != nil {
			winner, loser = loser, winner
		}
		require.NoError(t, winner.err)
		require.ErrorIs(t, loser.err, bus.ErrFenced)
		require.True(t, fault.Is(loser.err, fault.Stale))
		require.Equal(t, last+1, winner.span.First, "nothing of the loser's is stored")
		entry, err := log.Last(t.Context(), bus.Frames)
		require.NoError(t, err)
		requireEntry(t, entry, winner.span, winner.size)
		last = winner.span.Last
	}
}

func TestASubjectFenceHeedsOnlyItsOwnTopic(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Rows)
	own := add(t, log, bus.RangeTopic(1, 0), large)
	add(t, log, bus.RangeTopic(1, 1), small)
	for _, stale := range []uint64{0, own.First} {
		_, err := bus.AppendHeader(t.Context(), log, bus.RangeTopic(1, 0), bus.AfterSubject(stale), frame.Rows{})
		require.ErrorIs(t, err, bus.ErrFenced)
	}
	_, err := bus.AppendHeader(t.Context(), log, bus.RangeTopic(1, 0), bus.AfterSubject(own.Last), frame.Rows{})
	require.NoError(t, err)
}

func TestAStreamFenceOutlivesTheFrames(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Events)
	span := add(t, log, bus.Frames, small)
	require.NoError(t, log.Clear(t.Context(), bus.Frames))
	_, err := log.Append(t.Context(), bus.Frames, bus.AfterStream(0), noise(t, small))
	require.ErrorIs(t, err, bus.ErrFenced)
	_, err = log.Append(t.Context(), bus.Frames, bus.AfterStream(span.Last), noise(t, small))
	require.NoError(t, err)
}

func TestAFrameThatLostAPartShowsAsAHoleAndNeverAsAFrame(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	log := bustest.Log(t, conn, bus.Changes)
	stream, err := conn.Stream(t.Context(), bustest.Pipe.Stream(bus.Changes))
	require.NoError(t, err)
	for part := range uint64(3) {
		before, damaged, after := add(t, log, bus.Frames, small), add(t, log, bus.Frames, large), add(t, log, bus.Frames, large+1)
		require.Equal(t, damaged.First+2, damaged.Last)
		require.NoError(t, stream.DeleteMsg(t.Context(), damaged.First+part))

		follower := log.Follow(t.Context(), before.First)
		requireEntry(t, bustest.Receive(t, follower.Entries), before, small)
		requireEntry(t, bustest.Receive(t, follower.Entries), after, large+1)
		follower.Stop()
		_, err := log.Next(t.Context(), bus.Frames, before.Last)
		require.Error(t, err)
	}
}

func TestTrimmingRemovesOnlyWhatIsBeforeOnItsTopic(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Rows)
	trimmed, other := bus.RangeTopic(1, 0), bus.RangeTopic(1, 1)
	add(t, log, trimmed, large)
	spared, kept := add(t, log, other, small), add(t, log, trimmed, small)
	for _, nothing := range []uint64{0, 1} {
		require.NoError(t, log.Trim(t.Context(), bus.AllTopics, nothing))
	}
	messages, _ := state(t, log)
	require.Equal(t, kept.Last, messages)

	require.NoError(t, log.Trim(t.Context(), trimmed, kept.First))
	follower := log.Follow(t.Context(), 1)
	defer follower.Stop()
	requireEntry(t, bustest.Receive(t, follower.Entries), spared, small)
	requireEntry(t, bustest.Receive(t, follower.Entries), kept, small)

	require.NoError(t, log.Trim(t.Context(), bus.AllTopics, kept.First))
	messages, last := state(t, log)
	require.Equal(t, []uint64{1, kept.Last}, []uint64{messages, last})
}

func TestClearingAJobLeavesTheOthers(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Rows)
	for _, topic := range []bus.Topic{bus.PlanTopic(1), bus.RangeTopic(1, 12), bus.RangeTopic(12, 1), bus.PlanTopic(2)} {
		add(t, log, topic, small)
	}
	require.NoError(t, log.Clear(t.Context(), bus.JobTopics(1)))
	jobs, err := log.Jobs(t.Context())
	require.NoError(t, err)
	require.ElementsMatch(t, []cursor.JobID{2, 12}, jobs)
}

func TestAFollowerSaysWhyItEnded(t *testing.T) {
	t.Parallel()
	log := bustest.Log(t, bustest.Start(t), bus.Changes)
	add(t, log, bus.Frames, small)
	ctx, cancel := context.WithCancelCause(t.Context())
	follower, cause := log.Follow(ctx, 1), errors.New("edited")
	bustest.Receive(t, follower.Entries)
	cancel(cause)
	_, open := <-follower.Entries
	require.False(t, open)
	require.ErrorIs(t, follower.Err(), cause)
}
