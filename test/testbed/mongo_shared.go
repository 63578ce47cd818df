package testbed

import (
	"os"
	"sync"
	"testing"
)

var shared struct {
	sync.Mutex
	cleanups *cleanups // set by Main
	mongo    *Mongo
}

// Main is the TestMain of a package that uses [SharedMongo]. It runs the tests, and then stops that server.
func Main(m *testing.M) {
	shared.cleanups = new(cleanups)
	code := m.Run()
	shared.cleanups.run()
	os.Exit(code)
}

// SharedMongo returns the one-member replica set that all tests in this package share. Each should keep to databases
// from [Mongo.NewDatabase], and none may stop the server.
func SharedMongo(t T) *Mongo {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.cleanups == nil {
		t.Fatalf("SharedMongo needs: func TestMain(m *testing.M) { testbed.Main(m) }")
	}
	if shared.mongo == nil {
		// With the smallest cache, MongoDB refuses some writes of very large documents.
		shared.mongo = StartMongo(outliving{scope{t, shared.cleanups}}, MongoOptions{CacheGB: 1})
	}
	own := *shared.mongo
	own.t = t
	return &own
}

// outliving is a scope that ends after its test, when that test can no longer be logged to.
type outliving struct{ scope }

func (outliving) Failed() bool { return false }
