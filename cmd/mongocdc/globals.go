package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/control"
)

// globals are the flags of every command.
type globals struct {
	NATS         string `name:"nats" group:"NATS" placeholder:"URL" help:"Server, or several with commas (default nats://127.0.0.1:4222)."`
	NATSUser     string `name:"nats-user" group:"NATS" placeholder:"NAME" help:"User name."`
	NATSPassword string `name:"nats-password" group:"NATS" placeholder:"TEXT" help:"Password."`
	NATSToken    string `name:"nats-token" group:"NATS" placeholder:"TEXT" help:"Token."`
	NATSCreds    string `name:"nats-creds" group:"NATS" type:"existingfile" placeholder:"FILE" help:"JWT credentials."`
	NATSNkey     string `name:"nats-nkey" group:"NATS" type:"existingfile" placeholder:"FILE" help:"NKey seed."`
	NATSCert     string `name:"nats-cert" group:"NATS" type:"existingfile" placeholder:"FILE" and:"cert" help:"TLS client certificate."`
	NATSKey      string `name:"nats-key" group:"NATS" type:"existingfile" placeholder:"FILE" and:"cert" help:"TLS client key."`
	NATSCa       string `name:"nats-ca" group:"NATS" type:"existingfile" placeholder:"FILE" help:"TLS certificate authority."`
	Replicas     int    `group:"NATS" placeholder:"N" help:"Copies of each new stream (default 3 on a cluster, else 1)."`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" placeholder:"FORMAT" help:"text or json."`

	conn *bus.Conn
}

func (g *globals) setUpLogging() {
	options := &slog.HandlerOptions{Level: g.LogLevel}
	if g.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	}
}

// connect reaches NATS, once for the process.
func (g *globals) connect() (_ *bus.Conn, err error) {
	if g.conn == nil {
		g.conn, err = bus.Connect(bus.Options{
			URL: cmp.Or(g.NATS, nats.DefaultURL), Name: "mongocdc", Replicas: g.Replicas,
			User: g.NATSUser, Password: g.NATSPassword, Token: g.NATSToken,
			Credentials: g.NATSCreds, NKey: g.NATSNkey, Cert: g.NATSCert, Key: g.NATSKey, CA: g.NATSCa,
		})
	}
	return g.conn, err
}

func (g *globals) disconnect() {
	if g.conn != nil {
		g.conn.Close()
	}
}

// ProvideControl gives kong the control for each command whose Run takes one.
func (g *globals) ProvideControl(ctx context.Context) (*control.Control, error) {
	conn, err := g.connect()
	if err != nil {
		return nil, err
	}
	return control.Open(ctx, conn)
}
