package manual

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestListenerFilesAreAccepted(t *testing.T) {
	t.Parallel()
	server := testbed.SharedMongo(t)
	d := testbed.Run(t, testbed.Options{Env: []string{
		"MONGODB_URI=" + server.URI("shop"), "MONGO_WEBHOOK_SECRET=whsec_" + strings.Repeat("A", 32), "MONGO_WEBHOOK_TOKEN=token",
	}})
	d.Apply(`connections: [{name: shop, uri: "${MONGODB_URI}"}]`)
	files := 0
	for _, p := range readManual(t) {
		for _, file := range p.blocks["yaml"] {
			if strings.Contains(file, "scrape_configs:") { // Prometheus's
				continue
			} else if strings.HasPrefix(file, " ") { // some of a listener's keys
				file = "listeners:\n  - name: orders\n    connection: shop\n" + file
			}
			// A dry run checks all that apply does, and leaves no webhook to be called.
			result := d.TryApply(strings.ReplaceAll(file, "127.0.0.1:27017", server.Servers[0].Address), "--dry-run")
			assert.Zero(t, result.ExitCode, "%s:\n%s\n%s", p.name, file, result.Output())
			files++
		}
	}
	assert.GreaterOrEqual(t, files, 8)
}
