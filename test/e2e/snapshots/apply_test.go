package snapshots

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestDryRunTellsTheConsequencesAndChangesNothing(t *testing.T) {
	s := newShop(t)
	s.fill("orders", 1)
	s.fill("products", 1200)

	printed := s.Apply(s.db.ListenerFile("main", mode("initial")), "--dry-run").Stdout
	require.Contains(t, printed, "listener main: create")
	require.Contains(t, printed, "will be snapshotted first: about 1,201 documents")
	require.Contains(t, s.Refused("get", "main").Output(), "there is no listener")

	f := s.listen("main", "collections: orders", mode("initial"))
	f.expectSnapshot("orders", "initial", 1)
	stored := s.MustCLI("get", "main").Stdout
	var plan struct {
		Listeners []struct {
			Action                string
			Changed, Consequences []string
		}
	}
	edited := s.db.ListenerFile("main", "collections: orders, products", mode("initial"))
	require.NoError(t, json.Unmarshal([]byte(s.Apply(edited, "--dry-run", "--json").Stdout), &plan))
	require.Equal(t, "update", plan.Listeners[0].Action)
	require.Equal(t, []string{"collections"}, plan.Listeners[0].Changed)
	require.Contains(t, plan.Listeners[0].Consequences, s.db.NS("products")+" will be backfilled: about 1,200 documents")

	require.Equal(t, stored, s.MustCLI("get", "main").Stdout)
	s.expectNoSnapshotDue("main")
	s.insert("orders", 2)
	f.expect("c orders 2")
}

func TestRefusedFileChangesNothing(t *testing.T) {
	s := newShop(t)
	result := s.TryApply(s.db.ListenerFile("good") + `  - name: bad
    connection: ` + s.db.Name() + `
    where: {n: {$mod: [0, 0]}}
`)
	require.NotZero(t, result.ExitCode)
	require.Regexp(t, `line \d+.*MongoDB refuses the filter`, result.Stderr)
	require.Contains(t, s.Refused("get", "good").Output(), "there is no listener")
}

func TestListenerFollowsItsConnectionToAnotherDatabaseOnceApplied(t *testing.T) {
	s := newShop(t)
	first, second := s.db, testbed.SharedMongo(t).NewDatabase()
	moved := func(listener string) string {
		return strings.Replace(first.ListenerFile(listener, mode("initial")), first.URI(), second.URI(), 1)
	}
	s.insert("orders", 1)
	f := s.listen("main", mode("initial"))
	f.expectSnapshot("orders", "initial", 1)

	require.Contains(t, s.Apply(moved("other")).Stdout, "stays on the database "+first.Name())
	s.insert("orders", 2)
	f.expect("c orders 2")

	s.db = second
	s.insert("products", 1)
	require.Contains(t, s.Apply(moved("main")).Stdout, second.NS("products")+" will be backfilled")
	f.through("r products 1")
}
