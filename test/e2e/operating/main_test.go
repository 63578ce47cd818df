// Package operating tests what an operator uses: the HTTP address, check, status, and the files in deploy/.
package operating

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func deployPath(t *testing.T, name string) string {
	return filepath.Join(testbed.Root(t), "deploy", name)
}

func deployFile(t *testing.T, name string) []byte {
	content, err := os.ReadFile(deployPath(t, name))
	require.NoError(t, err)
	return content
}
