package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Root returns the repository's top folder.
func Root(t T) string {
	t.Helper()
	dir, err := os.Getwd()
	Check(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir
		}
	}
	t.Fatalf("the testbed must be run inside the mongocdc repository")
	return ""
}

// Binary returns the path of mongocdc, built from the work tree unless TESTBED_MONGOCDC names another.
func Binary(t T) string {
	t.Helper()
	if path := os.Getenv("TESTBED_MONGOCDC"); path != "" {
		return path
	}
	return goBuild(t, "mongocdc", "./cmd/mongocdc")
}

// goBuild keeps a program in .tools/bin, where `go build` leaves it alone for as long as it is up to date.
func goBuild(t T, name, pkg string) string {
	t.Helper()
	path := filepath.Join(Root(t), ".tools", "bin", name)
	Prepare(t, name, "go", "build", "-o", path, pkg)
	return path
}

// prepared maps a tool's name to the function that prepares it once.
var prepared sync.Map

// Prepare runs a command that builds or installs the named tool, in the repository's top folder, and returns what it
// printed. The command runs once in this process, and never in two processes at a time.
func Prepare(t T, tool string, command ...string) string {
	t.Helper()
	root := Root(t)
	prepare, _ := prepared.LoadOrStore(tool, sync.OnceValues(func() (string, error) {
		locks := filepath.Join(root, ".tools", "locks")
		if err := os.MkdirAll(locks, 0o755); err != nil {
			return "", err
		}
		lock := flock.New(filepath.Join(locks, tool))
		if err := lock.Lock(); err != nil {
			return "", err
		}
		defer func() { _ = lock.Unlock() }()

		var stderr strings.Builder
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stderr = root, &stderr
		stdout, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
		}
		return strings.TrimSpace(string(stdout)), nil
	}))
	output, err := prepare.(func() (string, error))()
	Check(t, err)
	return output
}

// WriteFile writes a file in a new temporary folder, and returns its path.
func WriteFile(t T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
