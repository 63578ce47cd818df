package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

// nearlyFull is the share of a limit from which it is worth a warning.
const nearlyFull = 0.8

func (c *Control) checkNATS(ctx context.Context, f *findings) {
	conn := c.Store.Conn
	account, err := conn.JetStream.AccountInfo(ctx)
	if err != nil {
		f.failed("nats", bus.Explain(err))
		return
	}
	version := conn.NATS.ConnectedServerVersion()
	const atomicBatchLevel = 2 // of the JetStream API
	if account.API.Level < atomicBatchLevel {
		f.add(SeverityError, "nats", "upgrade to nats-server 2.12 or later", "NATS %s has no atomic batches", version)
	} else {
		f.add(SeverityOK, "nats", "", "NATS %s with JetStream, holding %s", version, humanize.Bytes(account.Store))
	}
	if conn.MaxPage() < page.MaxBytes {
		f.add(SeverityNote, "nats", "for full pages, set `max_payload: 8MB` in the server's configuration",
			"max_payload keeps pages to %s, and larger events come by reference", humanize.Bytes(uint64(conn.MaxPage())))
	}
	if limit := account.Limits.MaxStore; limit > 0 && float64(account.Store) > nearlyFull*float64(limit) {
		f.add(SeverityWarning, "nats", "raise the account's max_file, or lower retention.bytes",
			"the account uses %s of its %s, and listeners wait when it is full", humanize.Bytes(account.Store), humanize.Bytes(uint64(limit)))
	}
	if limit := account.Limits.MaxStreams; limit > 0 && float64(account.Streams) > nearlyFull*float64(limit) {
		f.add(SeverityWarning, "nats", "raise the account's max_streams before adding listeners",
			"the account has %d of its %d streams, and each listener takes several", account.Streams, limit)
	}
}

func (c *Control) checkPages(ctx context.Context, f *findings, spec listener.Listener, status Status) {
	conn := c.Store.Conn
	stream, err := conn.Stream(ctx, page.Stream(spec.Name))
	if f.failed("pages", err) {
		return
	}
	info := stream.CachedInfo()
	if info.Config.Replicas < conn.Replicas() {
		f.add(SeverityWarning, "pages", "raise the replicas of each MONGOCDC stream with `nats stream edit`",
			"NATS is a cluster, but the pages are on only %d of its servers", info.Config.Replicas)
	}
	if info.Config.MaxAge > 0 || info.Config.MaxBytes > 0 || info.Config.MaxMsgs > 0 {
		f.add(SeverityWarning, "pages", fmt.Sprintf("set the listener's retention instead, and run `nats stream edit %s --max-age 0 --max-bytes=-1 --max-msgs=-1`", info.Config.Name),
			"the stream has a limit of its own, which knows nothing of what subscribers have acknowledged")
	}
	checkRetention(f, spec.Retention, info.State.Bytes, info.State.Msgs, status.Subscribers)
}

// checkRetention counts only unacknowledged pages against the limit, since the others make room when asked.
func checkRetention(f *findings, retention listener.Retention, bytes, pages uint64, subscribers []bus.Subscriber) {
	limit, held := humanize.Bytes(retention.Bytes), bytes
	who, fix := "it has no durable subscriber", "add one under subscribers, or set retention.whenFull: drop-oldest"
	if len(subscribers) > 0 {
		slowest := slices.MaxFunc(subscribers, func(a, b bus.Subscriber) int { return cmp.Compare(a.Behind, b.Behind) })
		held = uint64(float64(bytes) * float64(slowest.Behind) / float64(max(pages, 1)))
		who, fix = "the subscriber "+slowest.Name+" is behind", "get it going, remove it, or raise retention.bytes"
	}
	then := "the listener waits"
	if retention.WhenFull == listener.DropOldest {
		then = "the oldest are dropped"
	}
	switch {
	case len(subscribers) == 0 && retention.WhenFull == listener.DropOldest:
		f.add(SeverityOK, "pages", "", "%s kept; at %s %s", humanize.Bytes(bytes), limit, then)
	case float64(held) > nearlyFull*float64(retention.Bytes):
		f.add(SeverityWarning, "pages", fix, "%s: about %s are unacknowledged, and at %s %s", who, humanize.Bytes(held), limit, then)
	case len(subscribers) == 0:
		f.add(SeverityNote, "pages", fix, "%s, so every page is kept, and at %s %s", who, limit, then)
	default:
		f.add(SeverityOK, "pages", "", "about %s unacknowledged, of the %s allowed", humanize.Bytes(held), limit)
	}
}
