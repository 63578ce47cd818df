package spine_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var (
	seed  = flag.Uint64("seed", 1, "decides the writes, and which process is killed when")
	kills = flag.Int("kills", 6, "how many times a process is killed under load")
)

func TestEveryChangeArrivesOnceAndInOrderThroughCrashes(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		random := rand.New(rand.NewPCG(*seed, 0))
		load := &load{db: s.db, random: rand.New(rand.NewPCG(*seed, 1)), made: map[string][]string{}, live: map[string][]int{}}
		pages := s.listen("orders", "fields: [after, updatedFields]", "pageSize: 7", "maxWaitTime: 20ms")
		var victims []*testbed.Process
		for _, service := range s.processes() {
			victims = append(victims, service.Process)
		}
		for _, server := range s.NATS.Servers {
			victims = append(victims, server.Process)
		}

		t.Log("before the first event")
		s.crash(func() { require.NoError(t, load.write(t.Context())) })

		var writer errgroup.Group
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		writer.Go(func() error { return load.run(ctx) })
		var events []testbed.Event
		for kill := range *kills {
			if kill%len(victims) == 0 { // each has its turn
				random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
			}
			// Most kills wait until every service is at work again. The rest meet a recovery.
			if random.IntN(3) > 0 {
				events = append(events, pages.Drain(s.db, "sentinels")...)
				events = append(events, pages.Events(100)...)
			}
			time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
			victim := victims[kill%len(victims)]
			victim.Kill()
			victim.Restart()
		}
		stop()
		require.NoError(t, writer.Wait())

		// Until a dead reader is missed it keeps a share, so one collection's end says nothing of another's.
		for collection := range load.made {
			events = append(events, pages.Drain(s.db, collection)...)
		}
		arrived := map[string][]string{}
		for _, event := range events {
			_, collection, _ := strings.Cut(event.NS, ".")
			version := event.Field("updatedFields.version")
			if version == "" {
				version = event.Field("after.version")
			}
			arrived[collection] = append(arrived[collection], fmt.Sprintf("%s %s %s", event.Op, event.Key, version))
		}
		require.ElementsMatch(t, slices.Collect(maps.Keys(load.made)), slices.Collect(maps.Keys(arrived)))
		for collection, made := range load.made {
			require.Equal(t, made, arrived[collection], collection)
		}
		t.Logf("%d changes arrived", load.version)
	})
}

// load writes at random, and remembers each change as "op key version".
type load struct {
	db      *testbed.Database
	random  *rand.Rand
	version int
	// made and live are by collection.
	made map[string][]string
	live map[string][]int
}

func (l *load) run(ctx context.Context) error {
	for tick := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-tick {
		// A write that was cut short might or might not have been made.
		if err := l.write(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// write makes a few changes in one command, so that some share a cluster time.
func (l *load) write(ctx context.Context) error {
	collection := []string{"orders", "users", "products"}[l.random.IntN(3)]
	var changes []mongo.WriteModel
	for range 1 + l.random.IntN(10) {
		changes = append(changes, l.change(collection))
	}
	// Without a wait for the disk, the load stays high on a slow machine.
	_, err := l.db.Collection(collection, options.Collection().SetWriteConcern(writeconcern.W1())).BulkWrite(ctx, changes)
	return err
}

func (l *load) change(collection string) mongo.WriteModel {
	l.version++
	note := func(format string, args ...any) {
		l.made[collection] = append(l.made[collection], fmt.Sprintf(format, args...))
	}
	live, kind := l.live[collection], l.random.IntN(10)
	if len(live) == 0 || kind < 4 {
		l.live[collection] = append(live, l.version)
		note("c %d %[1]d", l.version)
		return mongo.NewInsertOneModel().SetDocument(append(padded(l.version, 200), bson.E{Key: "version", Value: l.version}))
	}
	i := l.random.IntN(len(live))
	filter := bson.M{"_id": live[i]}
	if kind < 6 {
		note("d %d ", live[i])
		l.live[collection] = slices.Delete(live, i, i+1)
		return mongo.NewDeleteOneModel().SetFilter(filter)
	}
	note("u %d %d", live[i], l.version)
	if kind < 7 {
		return mongo.NewReplaceOneModel().SetFilter(filter).SetReplacement(bson.M{"version": l.version})
	}
	return mongo.NewUpdateOneModel().SetFilter(filter).SetUpdate(testbed.Set("version", l.version))
}
