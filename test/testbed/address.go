package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// Ports come from below the ranges that systems give to outgoing connections, so that none takes the port of a server
// that is being restarted.
const firstPort, lastPort = 20000, 32000

// FreeAddress reserves a loopback address, such as 127.0.0.1:24680, until t ends. It tries the preferred ports first.
// A file lock keeps other tests, in this process or another, from choosing the same one.
func FreeAddress(t T, preferred ...int) string {
	t.Helper()
	locks := filepath.Join(os.TempDir(), fmt.Sprint("mongocdc-ports-", os.Getuid()))
	Check(t, os.MkdirAll(locks, 0o700))
	for attempt := range 1000 {
		port := firstPort + rand.N(lastPort-firstPort)
		if attempt < len(preferred) {
			port = preferred[attempt]
		}
		lock := flock.New(filepath.Join(locks, strconv.Itoa(port)))
		locked, err := lock.TryLock()
		Check(t, err)
		if !locked {
			continue
		}
		t.Cleanup(func() { _ = lock.Unlock() })
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			Check(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatalf("no port from %d to %d is free", firstPort, lastPort)
	return ""
}

// accepts checks that something listens on address.
func accepts(address string) error {
	conn, err := net.DialTimeout("tcp", address, attemptTimeout)
	if err != nil {
		return err
	}
	return conn.Close()
}
