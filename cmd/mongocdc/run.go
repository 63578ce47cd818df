package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/mongocdc/mongocdc/shared/embedded"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/monitor"
)

type runCommand struct {
	File       string `short:"f" placeholder:"FILE" help:"Apply this listener file first."`
	Data       string `default:"./mongocdc-data" placeholder:"DIR" help:"Where the embedded NATS server keeps everything."`
	NATSListen string `name:"nats-listen" placeholder:"ADDR" help:"Where the embedded NATS server listens (default 127.0.0.1:4222)."`
	httpFlags
}

func (runCommand) Help() string {
	return `With --nats, it uses that server instead of its own. Ctrl-C stops it cleanly.

  mongocdc run -f listeners.yaml
  mongocdc run --data /var/lib/mongocdc
  mongocdc run --nats nats://nats.example.com:4222`
}

func (c *runCommand) Run(ctx context.Context, g *globals) (err error) {
	var file *listener.File
	if c.File != "" {
		if file, err = parseFile(c.File); err != nil {
			return err
		}
	}
	site, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer site.Close()
	id := fleet.NewID()
	if g.NATS == "" || c.NATSListen != "" {
		server, startErr := embedded.Start(embedded.Options{
			Data: c.Data, Listen: cmp.Or(c.NATSListen, "127.0.0.1:4222"), User: g.NATSUser, Password: g.NATSPassword, Token: g.NATSToken,
		})
		if startErr != nil {
			return startErr
		}
		defer func() {
			g.disconnect()
			err = errors.Join(err, server.Stop())
		}()
		// The folder's lock makes this the only such replica, so after a crash it need not wait out its own heartbeat.
		g.NATS, id = server.URL(), "embedded"
		slog.Info("NATS is up", "url", g.NATS, "data", c.Data)
	}
	ctl, err := awaitControl(ctx, g)
	if err != nil {
		return untilInterrupted(ctx, err)
	}
	if file != nil {
		if err := (&applyCommand{File: c.File}).apply(ctx, ctl, file); err != nil {
			return err
		}
	}
	go tuneCollector(ctx, runMemory)
	serve(ctx, g, id, func(workload monitor.Workload) {
		site.Show(c.withConsole(workload, ctl))
		slog.Info("the console is up", "url", site.URL())
	}, services...)
	return nil
}
