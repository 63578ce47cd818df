// Command subscriber prints the events of the compose stack's demo listener, from the NATS server at $NATS_URL.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/subscriber"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	warehouse := subscriber.Subscriber{Conn: conn, Listener: "demo-orders", Name: "warehouse"}
	return warehouse.Events(ctx, func(_ context.Context, event subscriber.Event) error {
		_, err := fmt.Printf("%d %s %s %s\n", event.Seq, event.Op, event.TraceKey, event.Record)
		return err
	})
}
