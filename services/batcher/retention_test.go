package batcher

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
)

func TestPagesMayGoOnlyAsFarAsEverySubscriberHasAcknowledged(t *testing.T) {
	const last = 10
	behind := func(name string, acknowledged uint64) bus.Subscriber {
		return bus.Subscriber{Name: name, Acknowledged: acknowledged, Behind: last - acknowledged}
	}
	internal := bus.Subscriber{Name: "errors", Acknowledged: 2, Behind: 8, Internal: true}
	for name, c := range map[string]struct {
		subscribers  []bus.Subscriber
		acknowledged uint64
		slowest      []string
	}{
		"nobody":                         {nil, 0, nil},
		"only an internal one":           {[]bus.Subscriber{internal}, 0, nil},
		"an internal one is last":        {[]bus.Subscriber{behind("a", 5), internal}, 2, []string{"errors"}},
		"two are last":                   {[]bus.Subscriber{behind("a", 7), behind("b", 4), behind("c", 4)}, 4, []string{"b", "c"}},
		"one has not begun":              {[]bus.Subscriber{behind("a", last), behind("b", 0)}, 0, []string{"b"}},
		"its backlog is not counted yet": {[]bus.Subscriber{{Name: "a", Acknowledged: 3}}, 3, []string{"a"}},
	} {
		acknowledged, slowest := floor(c.subscribers, last)
		require.Equal(t, c.acknowledged, acknowledged, name)
		require.Equal(t, c.slowest, slowest, name)
	}
}
