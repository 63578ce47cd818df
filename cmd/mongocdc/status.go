package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

// maxNames is how many collections a line names. JSON has them all.
const maxNames = 12

type statusCommand struct {
	Listener string `arg:"" optional:"" help:"One listener, in detail; without it, a line for each."`
	Watch    bool   `short:"w" help:"Show it again every second, until Ctrl-C."`
	jsonFlag
}

func (statusCommand) Help() string {
	return `  mongocdc status
  mongocdc status orders --watch
  mongocdc status orders --json`
}

func (c *statusCommand) Run(ctx context.Context, ctl *control.Control) error {
	if !c.Watch {
		return c.show(ctx, ctl, func() {})
	}
	redraw := func() { fmt.Println() }
	if term.IsTerminal(int(os.Stdout.Fd())) {
		redraw = func() { fmt.Print("\x1b[H\x1b[2J") }
	}
	return untilInterrupted(ctx, pace.Every(ctx, time.Second, func() error {
		err := c.show(ctx, ctl, redraw)
		if err == nil || errors.Is(err, store.ErrNotFound) || ctx.Err() != nil {
			return err
		}
		slog.Warn("waiting for NATS", "reason", err) // a restart is just what people watch
		return nil
	}))
}

// untilInterrupted is for a command whose normal end is Ctrl-C.
func untilInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (c *statusCommand) show(ctx context.Context, ctl *control.Control, redraw func()) error {
	if c.Listener != "" {
		status, err := ctl.Status(ctx, c.Listener)
		if err != nil {
			return err
		}
		return c.report(status, func() { redraw(); printStatus(status) })
	}
	statuses, err := ctl.Statuses(ctx)
	if err != nil {
		return err
	}
	return c.report(statuses, func() { redraw(); printOverview(statuses) })
}

func printOverview(statuses []control.Status) {
	if len(statuses) == 0 {
		say("There are no listeners yet. Make one with: mongocdc apply -f listeners.yaml")
		return
	}
	rows := [][]string{{"LISTENER", "STATE", "LAG", "EVENTS/S", "EVENTS", "HEADROOM", "ERRORS", "READERS"}}
	for _, s := range statuses {
		rows = append(rows, []string{
			s.Name, string(s.State), seconds(s.LagSeconds), humanize.Commaf(s.EventsPerSecond), count(s.Events),
			headroom(s, "-"), count(s.OpenErrors), fmt.Sprint(len(s.Readers)),
		})
	}
	table(rows...)
	for _, s := range statuses {
		if s.Reason != "" {
			say("%s: %s", s.Name, s.Reason)
		}
		if s.Warning != "" {
			say("%s: %s; see `mongocdc check %[1]s`", s.Name, s.Warning)
		}
	}
}

func printStatus(s control.Status) {
	var rows [][]string
	row := func(label, format string, args ...any) {
		rows = append(rows, []string{label, fmt.Sprintf(format, args...)})
	}
	row("listener", "%s (instance %s)", s.Name, s.Instance)
	row("captures", "%s", s.Captures)
	row("state", "%s", strings.TrimSuffix(string(s.State)+": "+s.Reason, ": "))
	row("lag", "%s", seconds(s.LagSeconds))
	row("events", "%s, at %s a second", count(s.Events), humanize.Commaf(s.EventsPerSecond))
	row("oplog headroom", "%s", headroom(s, "not known (that takes a running reader, a replica set and the clusterMonitor role)"))
	if s.Warning != "" {
		row("warning", "%s; see `mongocdc check %s`", s.Warning, s.Name)
	}
	for _, counter := range []struct {
		label string
		n     uint64
	}{{"open errors", s.OpenErrors}, {"skipped", s.Skipped}, {"missing images", s.MissingImages}} {
		if counter.n > 0 {
			row(counter.label, "%s", count(counter.n))
		}
	}
	for i, snapshot := range s.Snapshots {
		progress := "waiting its turn"
		if i == 0 {
			progress = fmt.Sprintf("%s of about %s rows", count(snapshot.Rows), count(snapshot.Documents))
		}
		row("snapshot", "%s: %s (%s)", names(snapshot.Namespaces, "all collections"), progress, snapshot.Reason)
	}
	for _, reader := range s.Readers {
		row("reader", "%s: %s", reader.ID, names(reader.Collections, "no collection yet"))
	}
	for _, stage := range s.Stages {
		if stage.Backlog > 0 {
			row("backlog", "%s frames before the %s", count(stage.Backlog), stage.Service)
		}
	}
	for _, subscriber := range s.Subscribers {
		row("subscriber", "%s: %s unacknowledged", subscriber.Name, count(subscriber.Behind))
	}
	table(rows...)
}

func count(n uint64) string { return humanize.Comma(int64(n)) }

func headroom(s control.Status, unknown string) string {
	if s.OplogHeadroomSeconds == nil {
		return unknown
	}
	return seconds(*s.OplogHeadroomSeconds)
}

func names(all []namespace.Name, none string) string {
	if len(all) == 0 {
		return none
	}
	return namespace.List(all, maxNames)
}
