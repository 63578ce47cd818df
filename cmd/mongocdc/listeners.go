package main

import (
	"context"
	"fmt"
	"os"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/importer"
)

// listenerArg is the listener that a command acts on.
type listenerArg struct {
	Listener string `arg:"" help:"The listener's name."`
}

// outcome is what a command that changes a listener reports.
type outcome struct {
	Listener string `json:"listener"`
	Done     string `json:"done"`
}

func (f jsonFlag) done(listener, done string, err error) error {
	if err != nil {
		return err
	}
	return f.report(outcome{listener, done}, func() { say("%s is %s.", listener, done) })
}

type getCommand struct {
	Listener string `arg:"" optional:"" help:"One listener; without it, all."`
	jsonFlag
}

func (getCommand) Help() string {
	return `Passwords and secrets are masked. Applying the output again keeps the stored ones.

  mongocdc get orders > orders.yaml`
}

func (c *getCommand) Run(ctx context.Context, ctl *control.Control) error {
	file, err := ctl.Get(ctx, c.Listener)
	if err != nil {
		return err
	}
	write := file.YAML
	if c.JSON {
		write = file.JSON
	}
	text, err := write()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

type pauseCommand struct {
	listenerArg
	jsonFlag
}

func (pauseCommand) Help() string {
	return `What was read before is still delivered. Resume before the cursor falls off the oplog: status shows the headroom.

  mongocdc pause orders`
}

func (c *pauseCommand) Run(ctx context.Context, ctl *control.Control) error {
	return c.done(c.Listener, "paused", ctl.Pause(ctx, c.Listener))
}

type resumeCommand struct {
	listenerArg
	jsonFlag
}

func (resumeCommand) Help() string {
	return `Changes made meanwhile are delivered first. A listener that has failed tries again at once.

  mongocdc resume orders`
}

func (c *resumeCommand) Run(ctx context.Context, ctl *control.Control) error {
	return c.done(c.Listener, "resumed", ctl.Resume(ctx, c.Listener))
}

type deleteCommand struct {
	listenerArg
	yesFlag
	jsonFlag
}

func (deleteCommand) Help() string {
	return `Pages that subscribers have not yet read go too. Nothing in MongoDB is touched.

  mongocdc delete orders --yes`
}

func (c *deleteCommand) Run(ctx context.Context, ctl *control.Control) error {
	if _, err := ctl.Get(ctx, c.Listener); err != nil {
		return err
	}
	if err := c.confirm(ctx, fmt.Sprintf("Delete %s, with its cursor, its pages and its errors?", c.Listener)); err != nil {
		return err
	}
	return c.done(c.Listener, "deleted", ctl.Delete(ctx, c.Listener))
}

type importCommand struct {
	File    string `arg:"" help:"Kafka Connect's connector JSON, or Debezium Server's application.properties."`
	Offsets string `placeholder:"FILE" help:"The connector's stored offset, to start from."`
	jsonFlag
}

func (importCommand) Help() string {
	return `Stop Debezium first, so that its offset is final. What cannot be carried over is listed at the top of the output.

  mongocdc import application.properties --offsets data/offsets.dat > listeners.yaml`
}

func (c *importCommand) Run() error {
	config, err := readFile(c.File, importer.MaxConfigSize)
	if err != nil {
		return err
	}
	var offsets []byte
	if c.Offsets != "" {
		if offsets, err = readFile(c.Offsets, importer.MaxOffsetsSize); err != nil {
			return err
		}
	}
	result, err := importer.Import(config, offsets)
	if err != nil {
		return err
	}
	return c.report(struct {
		YAML string `json:"yaml"`
		importer.Result
	}{string(result.YAML), result}, func() { fmt.Print(string(result.YAML)) })
}
