package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// applyAttempts allows for several processes that apply the same file as they start.
const applyAttempts = 5

type applyCommand struct {
	File   string `short:"f" required:"" placeholder:"FILE" help:"The listener file, or - for standard input."`
	DryRun bool   `help:"Show what would happen, and change nothing."`
	jsonFlag
}

func (applyCommand) Help() string {
	return `Listeners that are unchanged, or not in the file, are left alone. An edit keeps the cursor.

  mongocdc apply -f listeners.yaml --dry-run
  mongocdc get orders > orders.yaml && mongocdc apply -f orders.yaml`
}

// Run reads the file before it connects, so that its mistakes show even where no server runs.
func (c *applyCommand) Run(ctx context.Context, g *globals) error {
	file, err := parseFile(c.File)
	if err == nil {
		var control *control.Control
		if control, err = g.ProvideControl(ctx); err == nil {
			err = c.apply(ctx, control, file)
		}
	}
	if problems, ok := errors.AsType[listener.Problems](err); ok && c.JSON {
		err = errors.Join(err, c.report(map[string]listener.Problems{"problems": problems}, nil))
	}
	return err
}

func parseFile(path string) (*listener.File, error) {
	data, err := readFile(path, listener.MaxFileSize)
	if err != nil {
		return nil, err
	}
	file, err := listener.Parse(data)
	return file, refused(path, err)
}

func refused(path string, err error) error {
	if _, ok := errors.AsType[listener.Problems](err); ok {
		if path == "-" {
			path = "standard input"
		}
		return fmt.Errorf("%s was not applied, and nothing was changed:\n%w", path, err)
	}
	return err
}

func (c *applyCommand) apply(ctx context.Context, ctl *control.Control, file *listener.File) error {
	for attempt := 1; ; attempt++ {
		plan, err := ctl.Plan(ctx, file)
		if err != nil {
			return refused(c.File, err)
		}
		if !c.JSON {
			printPlan(plan)
		}
		if c.DryRun {
			return c.report(plan, func() { say("Dry run: nothing was changed.") })
		}
		if err = ctl.Apply(ctx, plan); err == nil {
			return c.report(plan, func() { say("Applied.") })
		} else if !errors.Is(err, store.ErrConflict) || attempt == applyAttempts {
			return err
		}
	}
}

func printPlan(plan *control.Plan) {
	for _, connection := range plan.Connections {
		say("connection %s: %s", connection.Name, connection.Action)
		printAll(connection.Consequences)
	}
	for _, l := range plan.Listeners {
		if len(l.Changed) > 0 {
			say("listener %s: %s (%s)", l.Name, l.Action, strings.Join(l.Changed, ", "))
		} else {
			say("listener %s: %s", l.Name, l.Action)
		}
		if l.Captures != "" {
			say("  captures %s", l.Captures)
		}
		printAll(l.Consequences)
		for _, note := range l.Notes {
			note.Listener = ""
			say("  note: %s", note)
		}
	}
}

func printAll(consequences []string) {
	for _, consequence := range consequences {
		say("  %s", consequence)
	}
}
