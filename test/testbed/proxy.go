package testbed

import (
	"fmt"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// Proxy forwards TCP connections to a server, and can break them. See [Database.Via] and [NATS.Via].
type Proxy struct {
	Address string
	t       T
	proxy   *toxiproxy.Proxy
}

// StartProxy starts a proxy to the server at an address.
func StartProxy(t T, upstream string) *Proxy {
	t.Helper()
	address := FreeAddress(t)
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(owner, address, address, upstream)
	Check(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return &Proxy{Address: address, t: t, proxy: proxy}
}

// Cut closes every connection, and refuses new ones.
func (p *Proxy) Cut() { p.proxy.Stop() }

// BlackHole keeps connections open and accepts new ones, but drops all that is sent either way.
func (p *Proxy) BlackHole() {
	p.t.Helper()
	p.swallow("upstream")
	p.swallow("downstream")
}

// DropReplies lets requests reach the server, and drops all that it sends back.
func (p *Proxy) DropReplies() {
	p.t.Helper()
	p.swallow("downstream")
}

func (p *Proxy) swallow(direction string) {
	p.t.Helper()
	if p.proxy.Toxics.GetToxic(direction) != nil {
		return
	}
	toxic := fmt.Sprintf(`{"name": %[1]q, "stream": %[1]q, "type": "timeout", "attributes": {"timeout": 0}}`, direction)
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	Check(p.t, err)
}

// Heal lets new connections work. It closes those that have lost data.
func (p *Proxy) Heal() {
	p.t.Helper()
	p.proxy.Toxics.ResetToxics(p.t.Context())
	if !p.proxy.Enabled {
		Check(p.t, p.proxy.Start())
	}
}
