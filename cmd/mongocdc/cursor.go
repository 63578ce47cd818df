package main

import (
	"context"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/control"
)

type cursorCommands struct {
	Show  cursorShowCommand  `cmd:"" help:"Show how far a listener has read, and the snapshots that are due."`
	Reset cursorResetCommand `cmd:"" help:"Move a listener's cursor to now, or to a time."`
}

type cursorShowCommand struct {
	listenerArg
	jsonFlag
}

func (cursorShowCommand) Help() string { return "  mongocdc cursor show orders" }

func (c *cursorShowCommand) Run(ctx context.Context, ctl *control.Control) error {
	view, err := ctl.Cursor(ctx, c.Listener)
	if err != nil {
		return err
	}
	return c.report(view, func() {
		rows := [][]string{{"listener", view.Listener}, {"cluster", view.Cluster}, {"epoch", fmt.Sprint(view.Epoch)}}
		for _, position := range view.Positions {
			rows = append(rows,
				[]string{"position", position.Time.Format(time.RFC3339) + " for " + names(position.Collections, "collections yet to come")},
				[]string{"  token", string(position.Token)})
		}
		for _, job := range view.Snapshots {
			rows = append(rows, []string{"snapshot due", fmt.Sprintf("%s (%s)", names(job.Namespaces, "all collections"), job.Reason)})
		}
		table(rows...)
	})
}

type cursorResetCommand struct {
	listenerArg
	At string `placeholder:"TIME" help:"A time with its zone, or a resume token. No snapshot is taken."`
	yesFlag
	jsonFlag
}

func (cursorResetCommand) Help() string {
	return `Without --at it is as if there were no cursor yet: the listener starts now, with a snapshot unless its mode is no_data.
Subscribers get a gap notice, and page and seq go on counting.

  mongocdc cursor reset orders
  mongocdc cursor reset orders --at 2027-01-02T09:00:00Z --yes`
}

func (c *cursorResetCommand) Run(ctx context.Context, ctl *control.Control) error {
	reset, err := ctl.PlanReset(ctx, c.Listener, c.At)
	if err != nil {
		return err
	}
	if !c.JSON {
		say("listener %s: reset", c.Listener)
		printAll(reset.Consequences)
	}
	if err := c.confirm(ctx, "Reset the cursor?"); err != nil {
		return err
	}
	if err := ctl.ResetCursor(ctx, reset); err != nil {
		return err
	}
	return c.report(reset, func() { say("The cursor is reset.") })
}
