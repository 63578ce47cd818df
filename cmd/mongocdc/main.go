// Command mongocdc delivers MongoDB's changes to NATS JetStream. It holds the commands, their flags and their
// printing; what they do is in services/ and shared/control.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	globals

	Run runCommand `cmd:"" group:"Run" help:"Run every service in one process, on an embedded NATS server."`

	Apply  applyCommand  `cmd:"" group:"Listeners" help:"Check a listener file, show what follows from it, and store it."`
	Get    getCommand    `cmd:"" group:"Listeners" help:"Print stored listeners as a listener file."`
	Status statusCommand `cmd:"" group:"Listeners" help:"Show state, lag, rates and who reads what."`
	Check  checkCommand  `cmd:"" group:"Listeners" help:"Examine MongoDB, the oplog and NATS, and say what to fix."`
	Tail   tailCommand   `cmd:"" group:"Listeners" help:"Print a listener's events as they happen."`
	Pause  pauseCommand  `cmd:"" group:"Listeners" help:"Stop reading changes, and keep the cursor."`
	Resume resumeCommand `cmd:"" group:"Listeners" help:"Go on from the cursor."`
	Delete deleteCommand `cmd:"" group:"Listeners" help:"Remove a listener with its cursor, pages and errors."`
	Import importCommand `cmd:"" group:"Listeners" help:"Print the listener file that equals a Debezium connector."`

	Snapshot snapshotCommand `cmd:"" group:"History" help:"Backfill collections while changes keep flowing."`
	Cursor   cursorCommands  `cmd:"" group:"History" help:"Show or move a listener's place in the oplog."`

	Errors errorsCommands `cmd:"" group:"Errors" help:"List, edit, retry and resolve what subscribers could not handle."`

	Reader          serviceCommand `cmd:"" group:"Single services" help:"Follow change streams. Start more to spread the collections."`
	Snapshotter     serviceCommand `cmd:"" group:"Single services" help:"Read collections whole, for snapshots and backfills."`
	EnvelopeBuilder serviceCommand `cmd:"" group:"Single services" help:"Turn changes and rows into JSON events."`
	Batcher         serviceCommand `cmd:"" group:"Single services" help:"Join events into pages, and publish them."`
	Courier         serviceCommand `cmd:"" group:"Single services" help:"Deliver webhooks, and keep errors and retries."`
	Console         consoleCommand `cmd:"" group:"Single services" help:"Serve the web pages and the HTTP API."`

	Ready      readyCommand      `cmd:"" group:"Other" help:"Succeed if a service on this machine is ready."`
	Version    versionCommand    `cmd:"" group:"Other" help:"Print the version."`
	Completion completionCommand `cmd:"" group:"Other" help:"Print a shell's completion script."`
}

const description = `Delivers every change in MongoDB to NATS JetStream, exactly once, as pages of JSON.

  mongocdc run -f listeners.yaml    start everything
  mongocdc tail orders              watch a listener's events
  mongocdc status                   see how the listeners are doing`

func newParser(ctx context.Context, cli *commands) *kong.Kong {
	return kong.Must(cli,
		kong.Name("mongocdc"), kong.Description(description), kong.DefaultEnvars("MONGOCDC"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(&cli.globals),
	)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	var cli commands
	parser := newParser(ctx, &cli)
	completeIfAsked(parser)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "mongocdc: %s; see --help\n", err)
		if mistake, ok := errors.AsType[*kong.ParseError](err); ok && mistake.Context != nil && mistake.Context.Selected() != nil {
			fmt.Fprintln(os.Stderr, "Usage: mongocdc", mistake.Context.Selected().Summary())
		}
		os.Exit(2)
	}
	cli.setUpLogging()
	err = command.Run()
	cli.disconnect()
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		os.Exit(130)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "mongocdc:", err)
		os.Exit(1)
	}
}
