package suggest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNearest(t *testing.T) {
	known := []string{"name", "pageSize", "op", "snapshot.mode", "capture.mode"}
	for word, want := range map[string]string{
		"anme": "name", "PAGESIZE": "pageSize", "page_sise": "pageSize", "ops": "op", "snapshot.mod": "snapshot.mode",
		"": "", "x": "", "webhook": "",
	} {
		got, ok := Nearest(word, known)
		require.Equal(t, want, got, word)
		require.Equal(t, want != "", ok, word)
	}
}
