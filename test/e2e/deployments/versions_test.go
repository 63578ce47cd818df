package deployments_test

import (
	"testing"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// The newest version is the one that all other tests use.
func TestOlderMongoDBVersions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"6.0.16", "7.0.34", "8.0.23"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			mongo := testbed.StartMongo(t, testbed.MongoOptions{Version: version})
			checkFeatures(t, testbed.Run(t, testbed.Options{}), mongo.NewDatabase())
		})
	}
}
