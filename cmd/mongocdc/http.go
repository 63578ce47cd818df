package main

import (
	"cmp"
	"context"

	"github.com/mongocdc/mongocdc/services/console"
	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/monitor"
)

const defaultHTTP = "127.0.0.1:8080"

// httpFlags are on every command that keeps running.
type httpFlags struct {
	HTTP      string `name:"http" group:"HTTP" placeholder:"ADDR" help:"Serve /metrics, /healthz and /readyz here. run and console add the web pages, and default to 127.0.0.1:8080."`
	HTTPToken string `name:"http-token" group:"HTTP" placeholder:"TEXT" help:"Ask for this token. An address other than loopback needs one."`
	Pprof     bool   `group:"HTTP" help:"Also serve Go's profiles, under /debug/pprof/."`
}

func (f httpFlags) listen(ctx context.Context) (*monitor.Server, error) {
	return monitor.Listen(ctx, monitor.Options{Address: cmp.Or(f.HTTP, defaultHTTP), Token: f.HTTPToken, Profiles: f.Pprof})
}

// withConsole adds the pages, the API and the listeners' metrics to a workload.
func (f httpFlags) withConsole(workload monitor.Workload, ctl *control.Control) monitor.Workload {
	workload.Console = console.Handler(ctl, console.Options{Token: f.HTTPToken})
	workload.Collectors = append(workload.Collectors, monitor.Listeners(ctl))
	return workload
}

type readyCommand struct {
	HTTP string `name:"http" placeholder:"ADDR" help:"The service's --http (default 127.0.0.1:8080)."`
}

func (readyCommand) Help() string {
	return `Asks /readyz, and prints nothing on success. It is the health check of the container image, which has no curl.

  mongocdc ready --http 127.0.0.1:9090`
}

func (c *readyCommand) Run(ctx context.Context) error {
	return monitor.Probe(ctx, cmp.Or(c.HTTP, defaultHTTP))
}
