package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

type snapshotCommand struct {
	listenerArg
	Collections []string `arg:"" optional:"" name:"collection" help:"Which of its collections; without any, all."`
	Filter      string   `placeholder:"QUERY" xor:"cancel" help:"Only documents that match this find query."`
	Detach      bool     `help:"Return at once, and let it run."`
	Cancel      bool     `xor:"cancel" help:"Call off the listener's snapshots, running or due."`
	jsonFlag
}

func (snapshotCommand) Help() string {
	return `The services do the work, so it goes on through restarts. Ctrl-C cancels it; use --detach to leave it running.

  mongocdc snapshot orders
  mongocdc snapshot orders products --filter '{updatedAt: {$gte: ISODate("2027-01-01")}}'
  mongocdc snapshot orders --cancel`
}

// snapshotOutcome is the command's report.
type snapshotOutcome struct {
	control.Backfill
	Finished bool   `json:"finished"`
	Rows     uint64 `json:"rows"`
}

func (c *snapshotCommand) Run(ctx context.Context, ctl *control.Control) error {
	if c.Cancel && len(c.Collections) > 0 {
		return errors.New("--cancel calls off all of a listener's snapshots; leave out the collections")
	} else if c.Cancel {
		cancelled, err := ctl.CancelSnapshots(ctx, c.Listener, 0)
		if err != nil {
			return err
		}
		return c.report(map[string]int{"cancelled": cancelled}, func() { say("Snapshots cancelled: %d.", cancelled) })
	}
	backfill, err := ctl.Snapshot(ctx, c.Listener, c.Collections, c.Filter)
	if err != nil {
		return err
	}
	if !c.JSON {
		say("%s", backfill.Forecast)
	}
	outcome := snapshotOutcome{Backfill: backfill}
	if c.Detach {
		return c.report(outcome, func() { say("Follow it with: mongocdc status %s --watch", c.Listener) })
	}
	began := time.Now()
	outcome.Rows, err = c.follow(ctx, ctl, backfill.Job)
	if ctx.Err() != nil {
		if _, err := ctl.CancelSnapshots(context.WithoutCancel(ctx), c.Listener, backfill.Job); err != nil {
			return fmt.Errorf("the snapshot is still running: %w", err)
		}
		fmt.Fprintln(os.Stderr, "The snapshot is cancelled.")
		return ctx.Err()
	} else if err != nil {
		return err
	}
	outcome.Finished = true
	return c.report(outcome, func() {
		say("Done: %s %s in %s.", count(outcome.Rows), english.PluralWord(int(outcome.Rows), "row", ""), time.Since(began).Round(100*time.Millisecond))
	})
}

// follow shows a job's progress until it is off the list, and returns its number of rows.
func (c *snapshotCommand) follow(ctx context.Context, ctl *control.Control, job cursor.JobID) (uint64, error) {
	var shown progress
	defer shown.clear()
	for {
		over, last, err := ctl.SnapshotEnd(ctx, c.Listener, job)
		switch {
		case over && last.Job < job:
			return 0, errors.New("the snapshot was cancelled, or the cursor was reset")
		case over && last.Job == job:
			return last.Rows, nil
		case over: // a later one has finished too
			return shown.rows, nil
		}
		var status control.Status
		if err == nil {
			status, err = ctl.Status(ctx, c.Listener)
		}
		switch i := slices.IndexFunc(status.Snapshots, func(s control.Snapshot) bool { return s.ID == job }); {
		case errors.Is(err, store.ErrNotFound) || ctx.Err() != nil:
			return 0, err
		case err != nil: // NATS may be restarting, and the snapshot goes on after that
			shown.waiting(err.Error())
		case i < 0:
		case status.State == control.Failed:
			return 0, errors.New("the listener has failed, and the snapshot stays due: " + status.Reason)
		default:
			shown.waiting(delay(status, i))
			shown.show(status.Snapshots[i].Rows, status.Snapshots[i].Documents)
		}
		if err := pace.Sleep(ctx, 200*time.Millisecond); err != nil {
			return 0, err
		}
	}
}

// delay is why the snapshot at a place in the list is not running, if so.
func delay(status control.Status, place int) string {
	switch {
	case status.State == control.Paused:
		return "the listener is paused"
	case place > 0:
		return "an earlier snapshot is still running"
	default:
		return status.Reason
	}
}
