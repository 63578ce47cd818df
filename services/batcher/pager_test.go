package batcher_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/store"
)

func newPager(pageSize, maxBytes int, from store.Batched) *batcher.Pager {
	return &batcher.Pager{Listener: "orders", Instance: "test", PageSize: pageSize, MaxBytes: maxBytes, Closed: from}
}

var start = store.Batched{Frame: 1}

func event(seq uint64, padding int) frame.Item {
	return frame.Item{Kind: frame.PageEvent, JSON: fmt.Appendf(nil, `{"seq":%d,"traceKey":"%s"}`, seq, strings.Repeat("x", padding))}
}

func notice(padding int) frame.Item {
	return frame.Item{Kind: frame.PageNotice, JSON: fmt.Appendf(nil, `{"type":"drop","reason":"%s"}`, strings.Repeat("x", padding))}
}

func message(seq uint64, padding int) frame.Item {
	return frame.Item{Kind: frame.Message, Subject: []byte("shop.orders"), Seq: seq, Key: fmt.Append(nil, seq), JSON: event(seq, padding).JSON}
}

func appendItems(dst []byte, items ...frame.Item) []byte {
	for _, item := range items {
		dst = frame.EndItem(append(frame.BeginItem(dst, item.Kind), item.JSON...), len(dst), item)
	}
	return dst
}

func records(items ...frame.Item) []byte { return appendItems(nil, items...) }

func one(seq uint64) bus.Span { return bus.Span{First: seq, Last: seq} }

func texts(messages []batcher.Message) (all []string) {
	for _, m := range messages {
		all = append(all, string(m.JSON))
	}
	return all
}

type parsedPage struct {
	Page   uint64
	Events []json.RawMessage
	Notice json.RawMessage
}

// Each run replaces its pager at random, with one that knows only the position of a published message.
func TestEveryItemIsPublishedOnceAndInOrderWhereverThePagerRestarts(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		pageSize, maxBytes := 1+random.IntN(8), 200+random.IntN(400)
		var want, got []string
		var seq, pages uint64
		spans, frames := map[uint64]bus.Span{}, map[uint64][]byte{}
		end := uint64(1)
		for range 12 {
			for range random.IntN(3) * random.IntN(5) {
				item := notice(random.IntN(100))
				if kind := random.IntN(10); kind > 0 {
					if seq++; kind == 1 {
						item = message(seq, 0)
					} else {
						item = event(seq, random.IntN(100))
					}
				}
				want, frames[end] = append(want, string(item.JSON)), appendItems(frames[end], item)
			}
			spans[end] = bus.Span{First: end, Last: end + random.Uint64N(3)}
			end = spans[end].Last + 1
		}

		for published := start; published.Frame < end; {
			pager, at := newPager(pageSize, maxBytes, published), published.Frame
			for ; at < end && random.IntN(4) > 0; at = spans[at].Last + 1 {
				require.NoError(t, pager.Take(spans[at], time.Time{}, frames[at]), "seed %d", seed)
			}
			if random.IntN(2) == 0 {
				pager.Close()
			}
			count := min(random.IntN(8), len(pager.Ready))
			for _, m := range pager.Ready[:count] {
				require.Equal(t, published.Events+1, m.FirstSeq, "seed %d", seed)
				if published = m.After; m.Subject != nil {
					got = append(got, string(m.JSON))
					continue
				}
				var p parsedPage
				require.NoError(t, json.Unmarshal(m.JSON, &p))
				pages++
				require.True(t, p.Page == pages && len(p.Events) <= pageSize && len(m.JSON) <= maxBytes, "seed %d: %s", seed, m.JSON)
				for _, item := range append(p.Events, p.Notice) {
					if item != nil {
						got = append(got, string(item))
					}
				}
			}
			if count == len(pager.Ready) {
				published = pager.Closed
			}
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}

func TestAPageClosesAtItsSizeOrAtANotice(t *testing.T) {
	pager := newPager(2, 1000, start)
	require.NoError(t, pager.Take(one(1), time.Time{}, records(event(1, 0), event(2, 0), notice(0), event(3, 0), notice(0), event(4, 0))))
	const head = `{"listener":"orders","instance":"test","page":`
	require.Equal(t, []string{
		head + `1,"events":[{"seq":1,"traceKey":""},{"seq":2,"traceKey":""}]}`,
		head + `2,"events":[],"notice":{"type":"drop","reason":""}}`,
		head + `3,"events":[{"seq":3,"traceKey":""}],"notice":{"type":"drop","reason":""}}`,
	}, texts(pager.Ready))
}

func TestAPageFillsToItsLastByteAndNoFurther(t *testing.T) {
	for _, second := range []frame.Item{event(2, 9), notice(9)} {
		pages := func(maxBytes int) []string {
			pager := newPager(10, maxBytes, start)
			require.NoError(t, pager.Take(one(1), time.Time{}, records(event(1, 9), second)))
			pager.Close()
			return texts(pager.Ready)
		}
		exact := len(pages(1000)[0])
		require.Len(t, pages(exact), 1)
		require.Len(t, pages(exact-1), 2)
	}
}

func TestTheWaitCountsFromAPagesFirstEvent(t *testing.T) {
	pager := newPager(3, 1000, start)
	var since []int64
	for i, items := range [][]frame.Item{nil, {event(1, 0)}, nil, {event(2, 0)}, {event(3, 0), event(4, 0)}, {notice(0)}} {
		require.NoError(t, pager.Take(one(uint64(i+1)), time.Unix(int64(i), 0), records(items...)))
		if at, open := pager.Since(); open {
			since = append(since, at.Unix())
		}
	}
	require.Equal(t, []int64{1, 1, 1, 4}, since)
}

func TestAMissingOrDamagedFrameIsAnError(t *testing.T) {
	require.ErrorIs(t, newPager(1, 1000, start).Take(one(2), time.Time{}, nil), bus.ErrHole)
	require.ErrorIs(t, newPager(1, 1000, start).Take(one(1), time.Time{}, records(event(1, 0))[:8]), frame.ErrDamaged)
}

func TestWhatIsReadyOutlivesItsFrame(t *testing.T) {
	pager, reused := newPager(1, 1000, start), records(message(1, 0))
	require.NoError(t, pager.Take(one(1), time.Time{}, reused))
	clear(reused)
	require.Equal(t, message(1, 0), pager.Ready[0].Item)
}
