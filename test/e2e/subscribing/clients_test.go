//go:build examples

package subscribing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestPythonExample(t *testing.T) {
	t.Parallel()
	example, packages := filepath.Join(testbed.Root(t), "examples", "python"), filepath.Join(testbed.Root(t), ".tools", "python")
	testbed.Prepare(t, "nats-py", "python3", "-m", "pip", "install", "--upgrade", "--target", packages, "-r", filepath.Join(example, "requirements.txt"))
	runExample(t, "python3", filepath.Join(example, "subscribe.py"), "PYTHONPATH="+packages)
}

func TestNodeExample(t *testing.T) {
	t.Parallel()
	example := filepath.Join(testbed.Root(t), "examples", "node")
	testbed.Prepare(t, "nats.js", "npm", "install", "--no-package-lock", "--no-audit", "--prefix", example)
	runExample(t, "node", filepath.Join(example, "subscribe.mjs"), "NO_COLOR=1")
}

func runExample(t *testing.T, interpreter, script, env string) {
	source, err := os.ReadFile(script)
	require.NoError(t, err)
	manual, err := os.ReadFile(filepath.Join(testbed.Root(t), "docs", "subscribing.md"))
	require.NoError(t, err)
	require.Contains(t, string(manual), string(source), "the manual shows another version of the example")

	s := openShop(t, testbed.Options{}, warehouse, "pageSize: 1")
	example := testbed.Start(t, testbed.Command{Name: script, Path: interpreter, Args: []string{script}, Env: []string{env, "NATS_URL=" + s.NATS.URL()}})
	s.insert(7, 8)
	s.db.Delete("orders", 7)
	testbed.Eventually(t, "three lines", func() bool { return strings.Count(example.Output(), "\n") >= 3 })
	require.Equal(t, "1 c 7\n2 c 8\n3 d 7\n", example.Output())
	testbed.Eventually(t, "the last acknowledgement", func() bool {
		return s.consumer(pagesStream, "warehouse").CachedInfo().AckFloor.Consumer == 3
	})
}
