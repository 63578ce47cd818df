package spine_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestWhatGetPrintsAppliesUnchanged(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	file := s.db.ListenerFile("orders", "description: For the warehouse", "collections: users, db2.products", "pageSize: 7",
		"maxWaitTime: 45", "retention: {age: 2d, bytes: 1GB}", "subscribers: [{name: warehouse, ackWait: 5m}]")

	require.Contains(t, s.Apply(file, "--dry-run").Stdout, s.db.NS("users"))
	s.Refused("get", "orders")
	require.Empty(t, s.streams("MONGOCDC_PAGES"))

	s.Apply(file)
	stored := s.MustCLI("get", "orders").Stdout
	for _, part := range []string{"For the warehouse", "db2.products", "pageSize: 7", "45", "2d", "1GB", "warehouse", "5m"} {
		require.Contains(t, stored, part)
	}
	require.Contains(t, s.Apply(stored).Stdout, "listener orders: unchanged")
	require.Equal(t, stored, s.MustCLI("get").Stdout)
	require.True(t, json.Valid([]byte(s.MustCLI("get", "--json").Stdout)))

	consumer, err := s.js.Consumer(t.Context(), "MONGOCDC_PAGES_orders", "warehouse")
	require.NoError(t, err)
	require.Equal(t, "5m0s", consumer.CachedInfo().Config.AckWait.String())
	require.Equal(t, 1, consumer.CachedInfo().Config.MaxAckPending)
}

func TestPauseKeepsTheCursorAndResumeGoesOnFromIt(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		pages, witness := s.listen("orders", "collections: orders"), s.listen("witness")
		s.insert("orders", 1)
		expect(t, pages, "c orders 1")
		status := s.WaitState("orders", "streaming")
		require.Equal(t, "orders", status.Name)
		require.Len(t, status.Readers, 1)
		require.Equal(t, []string{s.db.NS("orders")}, status.Readers[0].Collections)

		s.MustCLI("pause", "orders")
		s.insert("orders", 2, 3)
		witness.Events(3)
		require.Regexp(t, `orders +paused`, s.MustCLI("status").Stdout)
		require.EqualValues(t, 1, s.stream("MONGOCDC_PAGES_orders").Msgs)

		s.MustCLI("resume", "orders")
		expect(t, pages, inserted("orders", 2, 3)...)
		pages.ExpectNoMore(s.db, "orders")
		s.WaitState("orders", "streaming")
	})
}

func TestTailPrintsEventsBeforeTheirPageCloses(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "pageSize: 2", "maxWaitTime: 300")
	s.insert("orders", 1, 2)
	pages.NextPage()
	forPeople, asJSON := testbed.Start(t, s.Command("tail", "orders")), testbed.Start(t, s.Command("tail", "orders", "--json"))

	s.insert("orders", 3)

	third := regexp.MustCompile(`3 +c +` + s.db.NS("orders") + ` .*"_id": ?3`)
	testbed.Eventually(t, "tail to print the third event", func() bool { return third.MatchString(forPeople.Output()) })
	testbed.Eventually(t, "tail to print three lines", func() bool { return strings.Count(asJSON.Output(), "\n") >= 3 })
	require.Zero(t, forPeople.Stop())
	require.Zero(t, asJSON.Stop())
	var events []testbed.Event
	for line := range strings.Lines(asJSON.Output()) {
		var event testbed.Event
		require.NoError(t, json.Unmarshal([]byte(line), &event), line)
		events = append(events, event)
	}
	require.Equal(t, inserted("orders", 1, 2, 3), describe(events))
}

func TestADeletedListenerLeavesNothingAndComesBackAsANewInstance(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		pages := s.listen("orders", "subscribers: [warehouse]")
		s.insert("orders", 1)
		old := pages.NextPage()

		require.NotZero(t, s.CLIWithInput("n\n", "delete", "orders").ExitCode)
		s.Refused("delete", "orders")
		s.MustCLI("get", "orders")

		require.Zero(t, s.CLIWithInput("y\n", "delete", "orders").ExitCode)
		s.Refused("status", "orders")
		for name := range s.streams("") {
			require.NotContains(t, name, "orders")
		}

		s.insert("orders", 2)
		pages = s.listen("orders")
		s.insert("orders", 3)
		page := pages.NextPage() // which checks that page and seq count from 1
		require.NotEqual(t, old.Instance, page.Instance)
		require.Equal(t, inserted("orders", 3), describe(page.Events))
	})
}

func TestCommandsExplainThemselves(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.listen("orders")

	for _, command := range []string{"apply", "get", "status", "tail", "pause", "resume", "delete"} {
		require.Regexp(t, `(?m)^ +mongocdc `+command+` `, s.MustCLI(command, "--help").Stdout, "an example")
		if command != "apply" {
			result := s.CLI(command, "ordrs")
			require.NotZero(t, result.ExitCode, command)
			require.Contains(t, result.Stderr, "orders", "the nearest name")
		}
	}

	s.Main.Stop()
	result := s.CLI("status")
	require.NotZero(t, result.ExitCode)
	require.Contains(t, result.Stderr, "start `mongocdc run`")
}
