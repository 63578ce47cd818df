package testbed_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestProcessStopsRestartsAndEndsWithItsScope(t *testing.T) {
	t.Parallel()
	var process *testbed.Process
	testbed.Scope(t, func(scope testbed.T) {
		script := `trap "exit 3" TERM; echo started; while :; do sleep 0.05; done`
		process = testbed.Start(scope, testbed.Command{Name: "sh", Path: "sh", Args: []string{"-c", script}})
		testbed.Eventually(t, "a start", func() bool { return process.Output() == "started\n" })

		process.Freeze()
		require.Equal(t, 3, process.Stop())

		process.Restart()
		testbed.Eventually(t, "a second start", func() bool { return strings.Count(process.Output(), "started") == 2 })
		require.True(t, process.Running())
	})
	require.False(t, process.Running())
}
