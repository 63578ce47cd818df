package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
	"github.com/mongocdc/mongocdc/test/testbed/shop"
)

const (
	writesPerSecond = 1000
	latencyRun      = 5 * time.Second
)

// stamped is an order that says when it was sent to MongoDB.
type stamped struct {
	shop.Order `bson:",inline"`
	Sent       string `bson:"sent"`
}

var stamp = regexp.MustCompile(`sent@(\d+)`)

// delays are the milliseconds from sending each write to receiving it.
type delays struct {
	mu     sync.Mutex
	millis []float64
}

// saw takes any bytes that hold stamped orders, as JSON or as BSON.
func (d *delays) saw(data []byte) {
	now := time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, match := range stamp.FindAllSubmatch(data, -1) {
		sent, _ := strconv.ParseInt(string(match[1]), 10, 64) // the pattern allows only digits
		d.millis = append(d.millis, float64(now.UnixMicro()-sent)/1000)
	}
}

// take waits for count delays, and returns them sorted.
func (d *delays) take(t testbed.T, count int) (millis []float64) {
	testbed.Eventually(t, "every write to arrive", func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		if len(d.millis) == count {
			millis, d.millis = d.millis, nil
		}
		return millis != nil
	})
	slices.Sort(millis)
	return millis
}

// writeSteadily inserts orders one by one, on schedule however slow the replies are, until ctx ends.
func (r *rig) writeSteadily(ctx context.Context, db *testbed.Database, collection string, perSecond int) (count int) {
	var writing sync.WaitGroup
	defer writing.Wait()
	generator := shop.NewOrders(1)
	for began := time.Now(); ctx.Err() == nil; count++ {
		time.Sleep(time.Until(began.Add(time.Duration(count) * time.Second / time.Duration(perSecond))))
		order := generator.Next()
		order.ID = bson.NewObjectID()
		writing.Go(func() {
			_, err := db.Collection(collection).InsertOne(r.Context(), stamped{order, fmt.Sprint("sent@", time.Now().UnixMicro())})
			r.check(err)
		})
	}
	return count
}

func (r *rig) watchStream(js jetstream.JetStream, stream string, d *delays) {
	consumer, err := js.OrderedConsumer(r.Context(), stream, jetstream.OrderedConsumerConfig{})
	r.check(err)
	consuming, err := consumer.Consume(func(message jetstream.Msg) { d.saw(message.Data()) })
	r.check(err)
	r.Cleanup(consuming.Stop)
}

// latencyContender starts something that passes what it receives of a database to d.
type latencyContender struct {
	name  string
	start func(r *rig, db *testbed.Database, d *delays)
}

func watchBare(r *rig, db *testbed.Database, d *delays) {
	ctx, cancel := context.WithCancel(r.Context())
	r.Cleanup(cancel)
	stream, err := db.Collection(collectionName(0)).Watch(ctx, bson.A{})
	r.check(err)
	go func() {
		for stream.Next(ctx) {
			d.saw(stream.Current)
		}
	}()
}

func (p product) watch(db *testbed.Database, d *delays) {
	p.Apply(db.ListenerFile("live", "collections: "+collectionName(0), promptly))
	p.WaitState("live", "streaming")
	p.watchStream(p.js, pagesStream("live"), d)
}

func watchDebezium(r *rig, db *testbed.Database, d *delays) {
	nats := r.startNATS()
	r.jvm().Reconfigure(debezium.Options{Mongo: r.mongo, Sink: debezium.JetStream, NATS: nats, Prefix: "live", Properties: tuned(db)})
	r.Cleanup(func() { r.jvm().Reconfigure(debezium.Options{Mongo: r.mongo, Sink: debezium.None}) })
	r.jvm().WaitStreaming()
	r.watchStream(nats.Connect(), debezium.Stream("live"), d)
}

func compareLatency(r *rig) {
	contenders := []latencyContender{
		{"bare loop", watchBare},
		{"four services", func(r *rig, db *testbed.Database, d *delays) { r.startServices(r.startNATS()).watch(db, d) }},
		{"`mongocdc run`", func(r *rig, db *testbed.Database, d *delays) { r.startOneProcess().watch(db, d) }},
	}
	if *peer {
		contenders = append(contenders, latencyContender{"Debezium to JetStream", watchDebezium})
	}
	t := newTable("From write to subscriber at 1,000 writes/s, in ms", "tool", "p50", "p99")
	for _, contender := range contenders {
		r.measure(contender.name, func(r *rig) {
			db, d := r.database(), new(delays)
			r.check(db.CreateCollection(r.Context(), collectionName(0)))
			contender.start(r, db, d)
			var p50, p99 []float64
			for range 1 + *runs {
				ctx, cancel := context.WithTimeout(r.Context(), latencyRun)
				millis := d.take(r, r.writeSteadily(ctx, db, collectionName(0), writesPerSecond))
				cancel()
				p50, p99 = append(p50, quantile(millis, 0.5)), append(p99, quantile(millis, 0.99))
			}
			t.add(contender.name, rangeCell(p50[1:]), rangeCell(p99[1:])) // the first run is a warm-up
		})
	}
	t.print()
}
