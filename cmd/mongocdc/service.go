package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/services/courier"
	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/services/reader"
	"github.com/mongocdc/mongocdc/services/snapshotter"
	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/monitor"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/version"
)

var services = []fleet.Service{reader.Service, snapshotter.Service, envelopebuilder.Service, batcher.Service, courier.Service}

// serviceCommand runs the service that has its name.
type serviceCommand struct{ httpFlags }

func (serviceCommand) Help() string {
	return `Any number of replicas may run, started in any order. They share the work out among themselves.

  mongocdc reader --nats nats://nats.example.com:4222 --http 127.0.0.1:9090`
}

func (c *serviceCommand) Run(ctx context.Context, g *globals, command *kong.Context) error {
	i := slices.IndexFunc(services, func(s fleet.Service) bool { return string(s.Name) == command.Selected().Name })
	show := func(monitor.Workload) {}
	if c.HTTP != "" {
		server, err := c.listen(ctx)
		if err != nil {
			return err
		}
		defer server.Close()
		show = server.Show
	} else if c.Pprof {
		return errors.New("--pprof needs an address; add --http 127.0.0.1:9090")
	}
	if err := awaitNATS(ctx, g); err != nil {
		return untilInterrupted(ctx, err)
	}
	go tuneCollector(ctx, serviceMemory)
	serve(ctx, g, fleet.NewID(), show, services[i])
	return nil
}

// serve runs services until ctx ends. It first hands show what there is to report on.
func serve(ctx context.Context, g *globals, id string, show func(monitor.Workload), services ...fleet.Service) {
	node := fleet.NewNode(g.conn, id, services...)
	show(monitor.Workload{Ready: node.Ready, Collectors: []prometheus.Collector{monitor.Stages(node.Reports)}})
	slog.Info("running", "id", id, "version", version.String())
	node.Run(ctx)
	slog.Info("stopped")
}

type consoleCommand struct{ httpFlags }

func (consoleCommand) Help() string {
	return `It keeps nothing of its own, so any number may run. Its /metrics has the state of every listener.

  mongocdc console --nats nats://nats.example.com:4222`
}

func (c *consoleCommand) Run(ctx context.Context, g *globals) error {
	server, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	ctl, err := awaitControl(ctx, g)
	if err != nil {
		return untilInterrupted(ctx, err)
	}
	go tuneCollector(ctx, serviceMemory)
	server.Show(c.withConsole(monitor.Workload{Ready: g.conn.NATS.IsConnected}, ctl))
	slog.Info("the console is up", "url", server.URL(), "version", version.String())
	<-ctx.Done()
	slog.Info("stopped")
	return nil
}

// awaitNATS lets a service start before its server does. It gives up only where waiting cannot help.
func awaitNATS(ctx context.Context, g *globals) error {
	return await(ctx, func() (again bool, err error) {
		_, err = g.connect()
		_, silent := errors.AsType[net.Error](err)
		return silent || errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF), err
	})
}

// awaitControl also waits for JetStream, which on a cluster comes later than the connection.
func awaitControl(ctx context.Context, g *globals) (ctl *control.Control, err error) {
	if err := awaitNATS(ctx, g); err != nil {
		return nil, err
	}
	err = await(ctx, func() (again bool, err error) {
		ctl, err = g.ProvideControl(ctx)
		return err != nil && !fault.Is(err, fault.Lasting|fault.Final), err
	})
	return ctl, err
}

func await(ctx context.Context, attempt func() (again bool, err error)) error {
	for warned := false; ; warned = true {
		again, err := attempt()
		if !again {
			return err
		}
		if !warned {
			slog.Warn("waiting for NATS", "reason", err)
		}
		if err := pace.Sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
}
