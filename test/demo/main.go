// Command demo runs mongocdc on a throwaway replica set with a sample shop's traffic, and prints the events.
package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
	"github.com/mongocdc/mongocdc/test/testbed/shop"
)

const (
	listenerFile = "test/demo/listeners.yaml"
	listener     = "orders"
)

const welcome = `
A sample shop is writing orders to MongoDB, and mongocdc is publishing each change.

  Console    %[1]s
  NATS       %[2]s, subject mongocdc.pages.%[4]s
  MongoDB    %[3]s
  Listener   %[5]s

Try this in another terminal:

  %[6]s status %[4]s --nats %[2]s

Events follow. Ctrl-C stops everything and removes the data.
`

func main() { testbed.Program(demo) }

func demo(t testbed.T) {
	t.Logf("Building mongocdc...")
	binary := testbed.Binary(t)

	t.Logf("Starting MongoDB...")
	mongo := testbed.StartMongo(t, testbed.MongoOptions{})

	t.Logf("Starting mongocdc...")
	uri := mongo.URI("shop")
	mongocdc := testbed.Run(t, testbed.Options{
		DefaultPorts: true,
		Env:          []string{"MONGODB_URI=" + uri},
		Args:         []string{"-f", filepath.Join(testbed.Root(t), listenerFile)},
	})
	mongocdc.WaitState(listener, "streaming")
	t.Logf(welcome, mongocdc.Main.HTTP, mongocdc.NATS.URL(), uri, listener, listenerFile, binary)

	command := mongocdc.Command("tail", listener)
	command.Stdout = os.Stdout
	tail := testbed.Start(t, command)

	traffic := shop.NewTraffic(mongo.Client().Database("shop"))
	go traffic.Run(t.Context(), 400*time.Millisecond, func(err error) { t.Logf("The shop could not write: %v", err) })

	for range time.Tick(time.Second) {
		for _, process := range []*testbed.Process{mongo.Servers[0].Process, mongocdc.Main.Process, tail} {
			if !process.Running() {
				t.Fatalf("%s has stopped", process.Name)
			}
		}
	}
}
