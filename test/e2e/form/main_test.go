// Package form_test checks that each key of a listener does what the docs say, through the binary.
package form_test

import (
	"testing"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var doc = testbed.Document

// start gives a parallel test its own database and its own mongocdc.
func start(t *testing.T) (*testbed.Database, *testbed.Deployment) {
	t.Helper()
	t.Parallel()
	return testbed.SharedMongo(t).NewDatabase(), testbed.Run(t, testbed.Options{})
}

// each describes every event.
func each(events []testbed.Event, describe func(testbed.Event) string) []string {
	described := make([]string, len(events))
	for i, event := range events {
		described[i] = describe(event)
	}
	return described
}

func record(e testbed.Event) string    { return string(e.Record) }
func namespace(e testbed.Event) string { return e.NS }
