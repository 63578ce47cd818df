package operating

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestComposeIsClosedToOtherMachines(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct {
			Image       string
			Ports       []string
			Environment map[string]string
		}
	}
	require.NoError(t, yaml.Unmarshal(deployFile(t, "compose.yaml"), &compose))
	for name, service := range compose.Services {
		for _, port := range service.Ports {
			assert.True(t, strings.HasPrefix(port, "127.0.0.1:"), "%s publishes %s", name, port)
		}
		for variable, value := range service.Environment {
			if strings.HasSuffix(variable, "_PASSWORD") || strings.HasSuffix(variable, "_TOKEN") {
				assert.Contains(t, value, "${"+variable+":?", "%s has a default", name)
			}
		}
	}
	for _, name := range append([]string{testbed.Courier}, testbed.Pipeline...) {
		require.Contains(t, compose.Services, name)
		assert.Empty(t, compose.Services[name].Ports, "a published port would stop --scale")
	}

	// nats.conf is tested on the server that go.mod names.
	modules, err := os.ReadFile(filepath.Join(testbed.Root(t), "go.mod"))
	require.NoError(t, err)
	release := regexp.MustCompile(`nats-server/v2 v(\d+\.\d+)`).FindSubmatch(modules)[1]
	require.Equal(t, "nats:"+string(release)+"-alpine", compose.Services["nats"].Image)
}

func TestSetupWritesPrivatePasswordsOnce(t *testing.T) {
	t.Parallel()
	setUp := func(script string) string {
		output, err := exec.Command("sh", script).CombinedOutput()
		require.NoError(t, err, string(output))
		path := filepath.Join(filepath.Dir(script), ".env")
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
		env, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(env)
	}
	text := string(deployFile(t, "setup"))
	script := testbed.WriteFile(t, "setup", text)
	first, other := setUp(script), setUp(testbed.WriteFile(t, "setup", text))
	require.Equal(t, first, setUp(script))

	required := regexp.MustCompile(`\$\{(\w+):\?`).FindAllStringSubmatch(string(deployFile(t, "compose.yaml")), -1)
	require.NotEmpty(t, required)
	for _, variable := range required {
		line := regexp.MustCompile(`(?m)^` + variable[1] + `=\w{48}$`).FindString(first)
		require.NotEmpty(t, line, variable[1])
		require.NotContains(t, other, line)
	}
}
