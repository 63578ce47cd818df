// Package embedded runs the nats-server that is inside `mongocdc run`.
package embedded

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/mongocdc/mongocdc/shared/loopback"
)

// maxPayload lets a full page travel in one message.
const maxPayload = 8 << 20

// Options say where the server keeps its data and who may connect.
type Options struct {
	Data, Listen          string
	User, Password, Token string
}

// Server is a running nats-server that holds the lock on its data folder.
type Server struct {
	nats *server.Server
	lock *flock.Flock
}

// Start returns once the server has recovered its data and takes connections. Every write is synced to disk.
func Start(o Options) (*Server, error) {
	host, port, err := o.address()
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(o.Data)
	if err != nil {
		return nil, err
	}
	nats, err := server.NewServer(&server.Options{
		ServerName: "mongocdc", Host: host, Port: port, NoSigs: true, MaxPayload: maxPayload,
		JetStream: true, StoreDir: o.Data, SyncAlways: true,
		Username: o.User, Password: o.Password, Authorization: o.Token,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("embedded NATS: %w", err), lock.Unlock())
	}
	s := &Server{nats, lock}
	log := &logger{fatal: make(chan error, 1)}
	nats.SetLogger(log, false, false)
	nats.Start()
	for !nats.ReadyForConnections(10 * time.Millisecond) {
		select {
		case err := <-log.fatal:
			return nil, errors.Join(fmt.Errorf("embedded NATS: %w; choose another --nats-listen or --data, or use a running server with --nats", err), s.Stop())
		default:
		}
	}
	return s, nil
}

func (o Options) address() (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(o.Listen)
	if err == nil {
		port, err = strconv.Atoi(portText)
	}
	if err != nil {
		return "", 0, fmt.Errorf("--nats-listen %q is not an address; write it as 127.0.0.1:4222", o.Listen)
	}
	if !loopback.Is(host) && o.Token == "" && (o.User == "" || o.Password == "") {
		return "", 0, fmt.Errorf("--nats-listen %s would be open to other machines; set --nats-user and --nats-password, or --nats-token", o.Listen)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return host, port, nil
}

// lockFolder keeps a second server off the folder, which nats-server itself would allow.
func lockFolder(folder string) (*flock.Flock, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w; choose another --data", err)
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w; choose another --data", err)
	} else if !locked {
		return nil, fmt.Errorf("another mongocdc is using %s; stop it, or choose another --data", folder)
	}
	return lock, nil
}

// URL is where clients connect.
func (s *Server) URL() string { return s.nats.ClientURL() }

// Stop shuts the server down and frees the folder.
func (s *Server) Stop() error {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	return s.lock.Unlock()
}
