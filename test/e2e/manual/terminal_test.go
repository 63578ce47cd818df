package manual

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// terminal runs lines in a shell, in a folder of its own. Its variables keep mongocdc off the default ports.
type terminal struct {
	t      *testing.T
	folder string
	env    []string
}

func newTerminal(t *testing.T, bin string, env ...string) *terminal {
	return &terminal{t, t.TempDir(), append(env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))}
}

func (s *terminal) write(name, content string) {
	path := filepath.Join(s.folder, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
}

// start begins a script. End it with exec if it keeps running, so that signals reach the program.
func (s *terminal) start(script string) *testbed.Process {
	return testbed.Start(s.t, testbed.Command{
		Name: script, Path: "sh", Args: []string{"-ec", "cd \"$0\"\n" + script, s.folder}, Env: s.env,
	})
}

// run runs a script that has to succeed, and returns what it printed.
func (s *terminal) run(script string) string {
	s.t.Helper()
	process := s.start(script)
	require.Zero(s.t, process.Wait(), "%s\n%s", script, process.Output())
	return process.Output()
}
