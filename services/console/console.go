// Package console serves the web pages and the HTTP API. Both are thin layers over package control.
//
// Pages are rendered here. Their script only posts forms and puts the HTML that comes back in place: see update.
package console

import (
	"cmp"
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

type console struct {
	Options
	ctl     *control.Control
	history history
}

// Handler serves the console at the root of a server. Live tails end when their request's context does, so the
// server should have a BaseContext that ends at shutdown, and no WriteTimeout.
func Handler(ctl *control.Control, options Options) http.Handler {
	options.Log = cmp.Or(options.Log, slog.Default())
	c := &console{Options: options, ctl: ctl}

	private := http.NewServeMux()
	for pattern, handle := range c.pages() {
		private.Handle(pattern, c.serve(handle))
	}
	for _, o := range c.operations() {
		private.Handle(o.pattern, c.serve(o.handle))
	}
	private.Handle("/", c.serve(notFound))

	public := http.NewServeMux()
	public.HandleFunc("GET /static/{file}", serveStatic)
	public.Handle("POST /login", c.serve(c.login))
	public.Handle("/", c.serve(c.authorized(private)))
	return c.serve(c.guarded(public))
}

// handler leaves the answer to its caller when it fails.
type handler func(http.ResponseWriter, *http.Request) error

func (c *console) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			c.fail(w, r, err)
		}
	})
}

func (c *console) pages() map[string]handler {
	return map[string]handler{
		"GET /{$}":     c.overview,
		"GET /api":     c.reference,
		"POST /logout": c.logout,

		"GET /connections":                    c.connections,
		"GET /connections/{name}":             c.editConnection,
		"POST /connection-form/{step}":        c.act(c.submitConnection),
		"POST /connections/{name}/delete":     c.act(c.deleteConnection),
		"GET /connections/{name}/suggestions": c.suggestCollections,

		"GET /new":                       c.newListener,
		"GET /listeners/{name}/settings": c.editListener,
		"POST /listener-form/{step}":     c.act(c.submitListener),

		"GET /listeners/{name}":                  c.listener,
		"GET /listeners/{name}/findings":         c.findings,
		"POST /listeners/{name}/pause":           c.act(c.pause),
		"POST /listeners/{name}/resume":          c.act(c.resume),
		"POST /listeners/{name}/backfill":        c.act(c.backfill),
		"POST /listeners/{name}/cancel-snapshot": c.act(c.cancelSnapshot),
		"POST /listeners/{name}/plan-reset":      c.act(c.planReset),
		"POST /listeners/{name}/reset":           c.act(c.reset),
		"POST /listeners/{name}/delete":          c.act(c.deleteListener),

		"GET /listeners/{name}/events": c.events,
		"GET /listeners/{name}/tail":   c.tailRows,

		"GET /listeners/{name}/errors":              c.errorList,
		"POST /listeners/{name}/errors/{step}":      c.act(c.settleErrors),
		"GET /listeners/{name}/errors/{id}":         c.errorDetail,
		"POST /listeners/{name}/errors/{id}/{step}": c.act(c.repairError),
	}
}
