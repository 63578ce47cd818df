package testbed

import (
	"fmt"
	"slices"
)

// The services, by their subcommands.
const (
	Reader          = "reader"
	Snapshotter     = "snapshotter"
	EnvelopeBuilder = "envelope-builder"
	Batcher         = "batcher"
	Courier         = "courier"
	Console         = "console"
)

// Pipeline is the services that take changes and snapshots to pages.
var Pipeline = []string{Reader, Snapshotter, EnvelopeBuilder, Batcher}

// Options describes a deployment of mongocdc.
type Options struct {
	// NATS is the server to use. Without one, [Run] uses its embedded server and [RunServices] starts a stock one.
	NATS *NATS
	// Env holds NAME=value pairs for every service and command.
	Env []string
	// Args are added to the command line of `run`, or of every service.
	Args []string
	// DefaultPorts makes [Run] listen where it would for a user, if those ports are free.
	DefaultPorts bool
}

// Deployment is mongocdc, as one process or as several.
type Deployment struct {
	// NATS is where commands, subscribers and newly started services connect.
	NATS *NATS
	// Main is the process that [Run] started, and DataDir the folder of its embedded server.
	Main    *Service
	DataDir string
	// Services are the processes that [Deployment.Start] started, running or not.
	Services []*Service

	t       T
	options Options
}

// Service is a mongocdc process that keeps running.
type Service struct {
	*Process
	// Kind is its subcommand.
	Kind string
	// HTTP is the base URL of its --http address.
	HTTP string
}

// Run starts `mongocdc run`, and waits until its NATS server answers.
func Run(t T, opts Options) *Deployment {
	t.Helper()
	d := &Deployment{NATS: opts.NATS, t: t, options: opts}
	var natsPort, httpPort []int
	if opts.DefaultPorts {
		natsPort, httpPort = []int{4222}, []int{8080}
	}
	command := Command{Name: "mongocdc run", Args: []string{"run"}}
	if d.NATS != nil {
		command.Env = d.NATS.env()
	} else {
		address := FreeAddress(t, natsPort...)
		d.NATS, d.DataDir = &NATS{t: t, addresses: []string{address}}, t.TempDir()
		command.Args = append(command.Args, "--data", d.DataDir, "--nats-listen", address)
	}
	command.Ready = d.NATS.ready
	d.Main = d.start(command, FreeAddress(t, httpPort...))
	return d
}

// RunServices starts a process for each of services, which may be none: RunServices(t, opts, Pipeline...).
func RunServices(t T, opts Options, services ...string) *Deployment {
	t.Helper()
	d := &Deployment{NATS: opts.NATS, t: t, options: opts}
	if d.NATS == nil {
		d.NATS = StartNATS(t, NATSOptions{})
	}
	for _, service := range services {
		d.Start(service)
	}
	return d
}

// Start starts one more replica of a service. It does not wait for the replica to take up work.
func (d *Deployment) Start(service string, args ...string) *Service {
	d.t.Helper()
	replica := d.start(Command{
		Name: fmt.Sprintf("mongocdc %s #%d", service, len(d.Replicas(service))+1),
		Args: append([]string{service}, args...),
		Env:  d.NATS.env(),
	}, FreeAddress(d.t))
	d.Services = append(d.Services, replica)
	return replica
}

func (d *Deployment) start(command Command, http string) *Service {
	d.t.Helper()
	command.Path = Binary(d.t)
	command.Args = slices.Concat(command.Args, []string{"--http", http}, d.options.Args)
	command.Env = slices.Concat(command.Env, d.options.Env)
	return &Service{Process: Start(d.t, command), Kind: command.Args[0], HTTP: "http://" + http}
}

// Replicas returns the processes of one service, oldest first.
func (d *Deployment) Replicas(service string) []*Service {
	return slices.DeleteFunc(slices.Clone(d.Services), func(s *Service) bool { return s.Kind != service })
}

// env returns the variables that lead mongocdc to this deployment.
func (n *NATS) env() []string {
	env := []string{"MONGOCDC_NATS=" + n.URL()}
	if n.Certificates.CAFile != "" {
		env = append(env, "MONGOCDC_NATS_CA="+n.Certificates.CAFile)
	}
	return env
}
