package monitor

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Probe fails unless the process that was given an --http address is ready.
func Probe(ctx context.Context, address string) error {
	if _, err := hostOf(address); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, localURL(address)+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("%w; give the --http of a running service", err)
	}
	defer func() { _ = response.Body.Close() }() // only read
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s is not ready (%s); its log says what it is waiting for", address, response.Status)
	}
	return nil
}

// localURL reaches a valid listening address from the same machine.
func localURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
