package main

import (
	"fmt"
	"os"
	"strings"
)

// writeChart draws a bar for each contender on each workload.
func (r *rig) writeChart(path string, comparisons []comparison) {
	const width, left, longest, bar, gap = 780, 135, 380, 20, 18
	fastest := 1.0
	for _, c := range comparisons {
		fastest = max(fastest, c.services.rate(), c.discard.rate(), c.bare.rate())
	}
	var body strings.Builder
	y := 2 * gap
	for _, c := range comparisons {
		fmt.Fprintf(&body, `<text x="12" y="%d" font-weight="600">%s</text>`+"\n", y+14, c.workload)
		for _, contender := range []struct {
			name, colour string
			rate         float64
		}{
			{"mongocdc, to JetStream", "#0b7a4b", c.services.rate()},
			{"Debezium, to JetStream", "#c2571a", c.jetStream.rate()},
			{"Debezium, delivering nothing", "#e5b596", c.discard.rate()},
			{"bare driver loop, delivering nothing", "#b4bac2", c.bare.rate()},
		} {
			length := int(longest * contender.rate / fastest)
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d"><tspan font-weight="600">%s</tspan> %s</text>`+"\n",
				left, y, length, bar-3, contender.colour, left+length+6, y+13, rounded(contender.rate), contender.name)
			y += bar
		}
		y += gap
	}
	r.check(os.WriteFile(path, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/><text x="12" y="20">Events per second</text>
%s</svg>
`, width, y, body.String()), 0o600))
}
