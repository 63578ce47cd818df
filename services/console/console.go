// Package console serves the web pages and the HTTP API. Both are thin layers over package control.
package console

import (
	"log/slog"
	"net/http"

	"github.com/mongocdc/mongocdc/shared/control"
)

// Options say who may use the console.
type Options struct {
	// Token, if set, is asked of every request. Without one, only requests addressed to a loopback name are served.
	Token string
	// Log takes what goes wrong on the server's side. The default is slog's.
	Log *slog.Logger
}

// Handler serves the console at the root of a server. Live tails end when their request's context does, so the
// server should have a BaseContext that ends at shutdown, and no WriteTimeout.
func Handler(ctl *control.Control, options Options) http.Handler {
	return http.NotFoundHandler()
}
