package testbed

import (
	"fmt"
	"strings"
	"time"
)

// DelayRequests holds back what clients send, and loses none of it: a request can arrive after its sender has given up.
// [Proxy.Heal] lets all through at once.
func (p *Proxy) DelayRequests(delay time.Duration) {
	p.t.Helper()
	toxic := fmt.Sprintf(`{"name": "delay", "stream": "upstream", "type": "latency", "attributes": {"latency": %d}}`, delay.Milliseconds())
	_, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	Check(p.t, err)
}
