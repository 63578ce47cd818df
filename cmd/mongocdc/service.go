package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/services/courier"
	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/services/reader"
	"github.com/mongocdc/mongocdc/services/snapshotter"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/version"
)

var services = []fleet.Service{reader.Service, snapshotter.Service, envelopebuilder.Service, batcher.Service, courier.Service}

// Soft limits on the heap. Nearly all of it is short-lived buffers without pointers, so collecting often costs little.
const (
	runMemory     = 380 << 20
	serviceMemory = 110 << 20
)

// serviceCommand runs the service that has its name.
type serviceCommand struct {
	HTTP string `name:"http" placeholder:"ADDR" help:"Serve /metrics, /healthz and /readyz here."`
}

func (serviceCommand) Help() string {
	return `Any number of replicas may run, started in any order. They share the work out among themselves.

  mongocdc reader --nats nats://nats.example.com:4222 --http 127.0.0.1:9090`
}

func (c *serviceCommand) Run(ctx context.Context, g *globals, command *kong.Context) error {
	i := slices.IndexFunc(services, func(s fleet.Service) bool { return string(s.Name) == command.Selected().Name })
	if err := awaitNATS(ctx, g); err != nil {
		return err
	}
	limitMemory(serviceMemory)
	return serve(ctx, g, fleet.NewID(), services[i])
}

func serve(ctx context.Context, g *globals, id string, services ...fleet.Service) error {
	slog.Info("running", "id", id, "version", version.String())
	fleet.NewNode(g.conn, id, services...).Run(ctx)
	slog.Info("stopped")
	return nil
}

// awaitNATS lets a service start before its server does. It gives up only where waiting cannot help.
func awaitNATS(ctx context.Context, g *globals) error {
	for warned := false; ; warned = true {
		_, err := g.connect()
		if _, silent := errors.AsType[net.Error](err); !silent && !errors.Is(err, nats.ErrNoServers) && !errors.Is(err, io.EOF) {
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

func limitMemory(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}
