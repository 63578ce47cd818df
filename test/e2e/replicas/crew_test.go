// Package replicas_test starts, stops, kills and freezes replicas of the services while changes flow.
package replicas_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var loggedID = regexp.MustCompile(`msg=running id=(\S+)`)

// idOf is the id that a replica logs as it starts, and that `status` shows.
func idOf(t *testing.T, replica *testbed.Service) string {
	t.Helper()
	var match []string
	testbed.Eventually(t, replica.Name+" to log its id", func() bool {
		match = loggedID.FindStringSubmatch(replica.Output())
		return match != nil
	})
	return match[1]
}

// owners is the id of each collection's reader.
type owners map[string]string

// movedSince counts the collections that have another reader than before.
func (o owners) movedSince(before owners) (moved int) {
	for collection, reader := range o {
		if before[collection] != reader {
			moved++
		}
	}
	return moved
}

// waitDealt waits until a listener is streaming, and `status` shows each of the six collections with exactly one of the
// readers, of which none has two more than another.
func waitDealt(t *testing.T, d *testbed.Deployment, listener string, readers ...*testbed.Service) (dealt owners) {
	t.Helper()
	idle := map[string]int{}
	for _, reader := range readers {
		idle[idOf(t, reader)] = 0
	}
	d.WaitStatus(listener, fmt.Sprintf("be dealt evenly to %v", slices.Sorted(maps.Keys(idle))), func(status testbed.Status) bool {
		loads, shown := maps.Clone(idle), 0
		dealt = owners{}
		for _, reader := range status.Readers {
			loads[reader.ID] = len(reader.Collections)
			shown += len(reader.Collections)
			for _, collection := range reader.Collections {
				dealt[collection] = reader.ID
			}
		}
		sorted := slices.Sorted(maps.Values(loads))
		return status.State == "streaming" && len(loads) == len(readers) && shown == len(six) && len(dealt) == len(six) &&
			sorted[len(sorted)-1]-sorted[0] <= 1
	})
	return dealt
}

// working is the ids of the replicas of a service that a status shows at work.
func working(t *testing.T, status testbed.Status, service string) []string {
	t.Helper()
	var detail struct {
		Stages []struct {
			Service  string
			Replicas []string
		}
	}
	require.NoError(t, json.Unmarshal(status.Raw, &detail))
	for _, stage := range detail.Stages {
		if stage.Service == service {
			return stage.Replicas
		}
	}
	return nil
}

// waitOwner waits until one of the candidates, and no other replica, is a listener's for their service.
func waitOwner(t *testing.T, d *testbed.Deployment, listener string, candidates ...*testbed.Service) (owner *testbed.Service) {
	t.Helper()
	byID := map[string]*testbed.Service{}
	for _, candidate := range candidates {
		byID[idOf(t, candidate)] = candidate
	}
	d.WaitStatus(listener, "have one "+candidates[0].Kind, func(status testbed.Status) bool {
		ids := working(t, status, candidates[0].Kind)
		if len(ids) == 1 {
			owner = byID[ids[0]]
		}
		return owner != nil
	})
	return owner
}

func without(replicas []*testbed.Service, gone *testbed.Service) []*testbed.Service {
	return slices.DeleteFunc(slices.Clone(replicas), func(replica *testbed.Service) bool { return replica == gone })
}

// six collections hash to six slots in each database that shopOf is given, so they can be dealt exactly evenly.
var six = []string{"carts", "customers", "invoices", "orders", "payments", "products"}

// shopOf is a database with a fixed name, since the name decides which collections share a slot.
func shopOf(t *testing.T, name string) *testbed.Database {
	t.Helper()
	db := testbed.SharedMongo(t).Database(name)
	require.NoError(t, db.Drop(t.Context()))
	return db
}
