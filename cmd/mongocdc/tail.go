package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/page"
)

type tailCommand struct {
	listenerArg
	Last uint16 `short:"n" default:"10" placeholder:"N" help:"Begin with this many earlier events."`
	jsonFlag
}

func (tailCommand) Help() string {
	return `Events show at once, without waiting for their page to close. Nothing is acknowledged, so subscribers are not affected.
With --json, each line is an event as pages hold it, or {"notice": ...}.

  mongocdc tail orders
  mongocdc tail orders --last 0 --json | jq .record.after`
}

func (c *tailCommand) Run(ctx context.Context, ctl *control.Control) error {
	lines := json.NewEncoder(os.Stdout)
	lines.SetEscapeHTML(false)
	return untilInterrupted(ctx, ctl.Tail(ctx, c.Listener, int(c.Last), func(s control.Sighting) error {
		switch {
		case s.Notice != nil:
			return lines.Encode(map[string]*page.Notice{"notice": s.Notice})
		case c.JSON:
			return lines.Encode(s.Event)
		}
		record := string(s.Event.Record)
		if ref := s.Event.RecordRef; ref != nil {
			record = fmt.Sprintf("(%s, in the object store %s as %s)", humanize.Bytes(uint64(ref.Bytes)), ref.Bucket, ref.Name)
		}
		if s.Event.Left {
			record += "  (not deleted: it does not match where)"
		}
		say("%6d  %1s  %s  %s  %s", s.Event.Seq, s.Event.Op, s.Event.NS, cmp.Or(s.Event.TraceKey, string(s.Event.Key)), record)
		return nil
	}))
}
