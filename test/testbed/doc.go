// Package testbed starts real MongoDB, NATS and mongocdc processes on loopback, for tests and for programs such as the
// demo. It knows mongocdc only as users do, and shares no code with it.
//
//	func TestMain(m *testing.M) { testbed.Main(m) }
//
//	func TestInsert(t *testing.T) {
//		t.Parallel()
//		db := testbed.SharedMongo(t).NewDatabase()
//		pages := testbed.Run(t, testbed.Options{}).Listen(db, "orders", "fields: [after, op]")
//
//		db.Insert("orders", bson.M{"_id": 1})
//
//		require.Equal(t, "c", pages.Events(1)[0].Op)
//		pages.ExpectNoMore(db, "orders")
//	}
//
// Whatever goes wrong fails the [T] at hand, and whatever was started ends with it. A failure prints the end of each
// process's output.
//
// Run tests with -count=1: the test cache cannot see that the mongocdc binary has changed.
package testbed
