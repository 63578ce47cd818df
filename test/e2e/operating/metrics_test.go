package operating

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.yaml.in/yaml/v3"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var (
	metricName = regexp.MustCompile(`\b(mongocdc|process)_\w+`)
	// labelUse finds a label in a selector, a grouping or a template.
	labelUse = regexp.MustCompile(`(\w+)=~?"|(?:by|on) \(([^)]*)\)|\$labels\.(\w+)|\{\{(\w+)\}\}`)
	stateUse = regexp.MustCompile(`state=~?"([^"]*)"`)
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.Run(t, testbed.Options{})
	pages := d.Listen(db, "orders", "subscribers: [{name: warehouse}]", "pageSize: 1")
	db.Insert("orders", bson.M{"_id": 1}, bson.M{"_id": 2}, bson.M{"_id": 3})
	pages.Events(3)

	var metrics string
	testbed.Retry(t, "the metrics", func() error {
		_, metrics = get(t, d.Main.HTTP+"/metrics")
		for _, line := range []string{
			`mongocdc_listener_state{listener="orders",state="streaming"} 1`,
			`mongocdc_listener_state{listener="orders",state="failed"} 0`,
			`mongocdc_listener_events_total{listener="orders"} 3`,
			`mongocdc_listener_oplog_headroom_seconds{listener="orders"} `,
			`mongocdc_stage_events_total{listener="orders",stage="reader"} 3`,
			`mongocdc_stage_events_total{listener="orders",stage="batcher"} 3`,
			`mongocdc_subscriber_behind_pages{listener="orders",subscriber="warehouse"} 3`,
		} {
			if !strings.Contains(metrics, "\n"+line) {
				return fmt.Errorf("%s is not in\n%s", line, metrics)
			}
		}
		return nil
	})

	t.Run("the dashboard and the alerts use only what exists", func(t *testing.T) {
		for _, query := range slices.Concat(dashboardQueries(t), alertQueries(t)) {
			assertServed(t, metrics, query)
		}
	})

	t.Run("the manual lists each", func(t *testing.T) {
		manual, err := os.ReadFile(filepath.Join(testbed.Root(t), "docs", "operating.md"))
		require.NoError(t, err)
		names := func(text string) []string {
			return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bmongocdc_\w+`).FindAllString(text, -1))))
		}
		require.Equal(t, names(metrics), names(string(manual)))
	})

	t.Run("the log is quiet", func(t *testing.T) {
		require.NotRegexp(t, `level=(WARN|ERROR)`, d.Main.Output())
		require.Less(t, strings.Count(d.Main.Output(), "\n"), 8, d.Main.Output())
	})

	d.MustCLI("delete", "orders", "--yes")
	testbed.Eventually(t, "a deleted listener's series to go", func() bool {
		_, metrics := get(t, d.Main.HTTP+"/metrics")
		return strings.Contains(metrics, "mongocdc_ready") && !strings.Contains(metrics, `"orders"`)
	})
}

// assertServed checks the metrics, labels and states that a query, with its legend or message, names.
func assertServed(t *testing.T, metrics, query string) {
	t.Helper()
	names := metricName.FindAllString(query, -1)
	require.NotEmpty(t, names, query)
	series := `job="" instance=""` // Prometheus adds these
	for _, name := range names {
		lines := regexp.MustCompile(`(?m)^`+name+`\b.*`).FindAllString(metrics, -1)
		assert.NotEmpty(t, lines, "no metric %s, for %s", name, query)
		series += strings.Join(lines, "\n")
	}
	for _, use := range labelUse.FindAllStringSubmatch(query, -1) {
		for label := range strings.SplitSeq(strings.Join(use[1:], ""), ", ") {
			assert.Regexp(t, `\b`+label+`="`, series, query)
		}
	}
	for _, use := range stateUse.FindAllStringSubmatch(query, -1) {
		for state := range strings.SplitSeq(use[1], "|") {
			assert.Contains(t, series, `state="`+state+`"`, query)
		}
	}
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	require.NoError(t, json.Unmarshal(deployFile(t, "monitoring/dashboard.json"), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, variable.Query)
		}
	}
	require.NotEmpty(t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets)
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr+" "+target.LegendFormat)
		}
	}
	return queries
}

func alertQueries(t *testing.T) (queries []string) {
	var alerts struct {
		Groups []struct {
			Rules []struct {
				Expr        string
				Annotations struct{ Summary, Description string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(deployFile(t, "monitoring/alerts.yaml"), &alerts))
	for _, group := range alerts.Groups {
		for _, rule := range group.Rules {
			queries = append(queries, rule.Expr+" "+rule.Annotations.Summary+" "+rule.Annotations.Description)
		}
	}
	require.NotEmpty(t, queries)
	return queries
}
