package testbed

import (
	"net"
	"net/url"
)

// StartNATSWith starts one server on a configuration file, with variables for that file. Only the address, the
// monitoring port and the store's folder are the testbed's. The result connects as user.
func StartNATSWith(t T, config string, user *url.Userinfo, env ...string) *NATS {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	_, monitoring, _ := net.SplitHostPort(FreeAddress(t))
	n := &NATS{t: t, addresses: []string{address}, User: user}
	n.Servers = []*Server{{Address: address, Process: Start(t, Command{
		Name:  "nats-server " + address,
		Path:  goBuild(t, "nats-server", "github.com/nats-io/nats-server/v2"),
		Args:  []string{"--config", config, "--addr", host, "--port", port, "--http_port", monitoring, "--store_dir", t.TempDir()},
		Env:   env,
		Ready: n.ready,
	})}}
	return n
}
