// Command traffic writes the demo's sample orders to a MongoDB database until it is stopped.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/mongocdc/mongocdc/test/testbed/shop"
)

func main() {
	uri := flag.String("uri", "", "connection string, whose path names the database (default $MONGODB_URI)")
	interval := flag.Duration("interval", 400*time.Millisecond, "time between writes")
	flag.Parse()
	if err := run(cmp.Or(*uri, os.Getenv("MONGODB_URI")), *interval); err != nil {
		log.Fatal(err)
	}
}

func run(uri string, interval time.Duration) error {
	parsed, err := connstring.ParseAndValidate(uri)
	if err != nil || parsed.Database == "" {
		return errors.New("give -uri or MONGODB_URI a connection string with a database, such as mongodb://host/shop")
	}
	if interval <= 0 {
		return errors.New("-interval must be above zero")
	}
	client, err := mongo.Connect(options.Client().ApplyURI(uri))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Printf("writing to %s.orders every %s", parsed.Database, interval)
	shop.NewTraffic(client.Database(parsed.Database)).Run(ctx, interval, func(err error) { log.Print(err) })
	return nil
}
