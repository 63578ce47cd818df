// Mirror keeps a second MongoDB database equal to a listener's collections, applying each event exactly once.
//
//	go run ./examples/mirror -listener orders -target 'mongodb://localhost/?replicaSet=rs0' -database copy
//
// The listener needs `subscribers: [{name: mirror}]`, and `format: canonical` for numbers to keep their types.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/nats-io/nats.go"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/subscriber"
)

var (
	natsURL  = flag.String("nats", nats.DefaultURL, "the NATS server")
	listener = flag.String("listener", "orders", "the listener to read")
	name     = flag.String("name", "mirror", "one of the listener's subscribers")
	target   = flag.String("target", "mongodb://127.0.0.1", "the MongoDB replica set to write to")
	database = flag.String("database", "mirror", "the database to write to")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client, err := mongo.Connect(options.Client().ApplyURI(*target))
	if err != nil {
		return err
	}
	conn, err := nats.Connect(*natsURL, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	return subscriber.Subscriber{Conn: conn, Listener: *listener, Name: *name}.Pages(ctx, mirror{client.Database(*database)}.apply)
}
