// Package version tells which release of mongocdc is running.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in release archives.
var release string

// String is the release's version, else the module version that the Go toolchain recorded.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return strings.TrimPrefix(build.Main.Version, "v")
	}
	return "(devel)"
}
