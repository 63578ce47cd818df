package spine_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestRunRefusesAFolderOrAPortThatIsInUse(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")
	run := func(data, address string) string {
		return s.Refused("run", "--data", data, "--nats-listen", address, "--http", testbed.FreeAddress(t)).Stderr
	}

	require.Contains(t, run(s.DataDir, testbed.FreeAddress(t)), "another mongocdc is using "+s.DataDir)
	require.Contains(t, run(t.TempDir(), strings.TrimPrefix(s.NATS.URL(), "nats://")), "--nats-listen")

	pages.ExpectNoMore(s.db, "orders")
}

func TestASignalStopsItCleanly(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		pages := s.listen("orders")
		for i, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
			s.WaitState("orders", "streaming")
			s.insert("orders", i)
			for _, process := range s.processes() {
				process.Signal(signal)
				require.Zero(t, process.Wait())
				require.NotRegexp(t, "level=(WARN|ERROR)", process.Output())
				process.Restart()
			}
			expect(t, pages, inserted("orders", i)...)
		}
		pages.ExpectNoMore(s.db, "orders")
	})
}

func TestRunAppliesItsFileAtEachStart(t *testing.T) {
	t.Parallel()
	mongo := testbed.SharedMongo(t)
	db := mongo.NewDatabase()
	proxy := testbed.StartProxy(t, mongo.Servers[0].Address)
	file := db.Via(proxy).ListenerFile("orders", "properties: {mongodb.server.selection.timeout.ms: 300}")
	s := newShop(t, testbed.Run(t, testbed.Options{Args: []string{"-f", testbed.WriteFile(t, "listeners.yaml", file)}}), mongo)
	s.db = db
	s.WaitState("orders", "streaming")

	t.Log("an unchanged file keeps the cursor, and needs no MongoDB")
	s.crash(func() {
		proxy.Cut()
		s.insert("orders", 1)
	})
	s.awaitReason("waiting", "cannot reach")
	proxy.Heal()

	expect(t, s.NATS.Subscribe("orders"), "c orders 1")
}
