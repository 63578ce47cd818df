package console

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

var (
	sendVariables = parameter{"sendVariables", "boolean", "Agrees to send the server's ${MONGO…} variables to addresses that do not get them yet."}
	errorFilters  = []parameter{
		{"list", "string", "open (the default), retried or resolved."},
		{"after", "string", "The next of the page before."},
		{"subscriber", "string", "Only this subscriber's."},
		{"ns", "string", "Only those of this database.collection."},
		{"code", "string", "Only those with this code."},
		{"traceKey", "string", "Only those with this trace key."},
	}
)

type (
	snapshotRequest struct {
		Collections []string `json:"collections,omitempty" jsonschema:"Without any, all that the listener captures."`
		Filter      string   `json:"filter,omitempty" jsonschema:"A find query, as typed in mongosh."`
	}
	resetRequest struct {
		At     string `json:"at,omitempty" jsonschema:"A time or a resume token. Without one, it is as if there were no cursor yet."`
		DryRun bool   `json:"dryRun,omitempty" jsonschema:"Only say what would follow."`
	}
	cancelled struct {
		Cancelled int `json:"cancelled"`
	}
)

// operations is the whole API. The routes and the OpenAPI document are both made from it.
func (c *console) operations() []operation {
	ctl := c.ctl
	return []operation{
		define("getOpenAPI", "GET /api/openapi.json", "This API, as an OpenAPI document.", c.openAPI),

		define("getFile", "GET /api/v1/file", "The stored listeners and connections as a listener file, with secrets masked.", c.getFile,
			parameter{"listener", "string", "Only this listener and its connection."}),
		define("plan", "POST /api/v1/plan", "Check a listener file, and say what applying it would do.", c.planFile, sendVariables),
		define("apply", "POST /api/v1/apply", "Create or update what is in a listener file. Others are left alone.", c.applyFile, sendVariables),
		define("preview", "POST /api/v1/preview", "Show a real document as each listener of a file would send it.", c.previewFile, sendVariables,
			parameter{"sample", "integer", "Counts up from 0 to show other documents."}),

		define("listConnections", "GET /api/v1/connections", "The connections, with secrets masked.",
			func(r *http.Request, _ nothing) ([]control.ConnectionView, error) {
				return ctl.Connections(r.Context())
			}),
		define("testConnection", "POST /api/v1/connections/test", "Connect to MongoDB, and store nothing.", c.testConnection, sendVariables),
		define("listCollections", "GET /api/v1/connections/{name}/collections", "The collections that a connection can listen to.", reading(ctl.Collections)),
		define("deleteConnection", "DELETE /api/v1/connections/{name}", "Delete a connection that no listener uses.", changing(ctl.DeleteConnection)),

		define("listListeners", "GET /api/v1/listeners", "Every listener's status.",
			func(r *http.Request, _ nothing) ([]control.Status, error) { return ctl.Statuses(r.Context()) }),
		define("getListener", "GET /api/v1/listeners/{name}", "One listener's status, with its subscribers.", reading(ctl.Status)),
		define("deleteListener", "DELETE /api/v1/listeners/{name}", "Delete a listener with its cursor, pages and errors.", changing(ctl.Delete)),
		define("checkListener", "GET /api/v1/listeners/{name}/findings", "Check a listener against MongoDB and NATS.", reading(ctl.Check)),
		define("pause", "POST /api/v1/listeners/{name}/pause", "Stop reading, and keep the cursor.", changing(ctl.Pause)),
		define("resume", "POST /api/v1/listeners/{name}/resume", "Go on from the cursor.", changing(ctl.Resume)),
		define("snapshot", "POST /api/v1/listeners/{name}/snapshots", "Backfill collections beside the live changes.",
			func(r *http.Request, in snapshotRequest) (control.Backfill, error) {
				return ctl.Snapshot(r.Context(), r.PathValue("name"), in.Collections, in.Filter)
			}),
		define("cancelSnapshots", "DELETE /api/v1/listeners/{name}/snapshots", "Call off the snapshots that are running or due.", c.cancelSnapshots,
			parameter{"job", "integer", "Only this one."}),
		define("getCursor", "GET /api/v1/listeners/{name}/cursor", "The listener's place in the oplog.", reading(ctl.Cursor)),
		define("resetCursor", "POST /api/v1/listeners/{name}/cursor/reset", "Move the cursor, or with dryRun say what would follow.", c.resetCursor),
		define("findEvents", "GET /api/v1/listeners/{name}/events", "Find a record's events by its trace key, newest first.", c.findEvents,
			parameter{"traceKey", "string", "The trace key."}, parameter{"before", "integer", "The older of the search before."}),
		defineStream("tail", "GET /api/v1/listeners/{name}/tail", "Server-sent events of the kinds event, notice and failure, as they are built.", c.tail,
			parameter{"last", "integer", "Begin with this many earlier events, up to 1000."}),

		define("listErrors", "GET /api/v1/listeners/{name}/errors", "A page of errors, without their records.", c.listErrors, errorFilters...),
		define("getError", "GET /api/v1/listeners/{name}/errors/{id}", "An error with its retry data.",
			func(r *http.Request, _ nothing) (failures.Error, error) { return c.getError(r) }),
		define("editError", "PUT /api/v1/listeners/{name}/errors/{id}/record", "Replace the record that a retry will carry.",
			func(r *http.Request, record json.RawMessage) (failures.Error, error) { return c.editError(r, record) }),
		define("retryErrors", "POST /api/v1/listeners/{name}/errors/retry", "Retry the errors named by ids, or all that match.",
			func(r *http.Request, s failures.Selection) (failures.Outcome, error) { return c.settle(r, "retry", s) }),
		define("resolveErrors", "POST /api/v1/listeners/{name}/errors/resolve", "Resolve the errors named by ids, or all that match.",
			func(r *http.Request, s failures.Selection) (failures.Outcome, error) {
				return c.settle(r, "resolve", s)
			}),
	}
}

func reading[Out any](read func(context.Context, string) (Out, error)) func(*http.Request, nothing) (Out, error) {
	return func(r *http.Request, _ nothing) (Out, error) { return read(r.Context(), r.PathValue("name")) }
}

func changing(do func(context.Context, string) error) func(*http.Request, nothing) (nothing, error) {
	return func(r *http.Request, _ nothing) (nothing, error) { return nothing{}, change(r, do) }
}

// listenerFile is the body of a request or an answer that is a listener file.
type listenerFile struct{ *listener.File }

func (f listenerFile) MarshalJSON() ([]byte, error) { return f.JSON() }

func (f *listenerFile) read(body io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(body, listener.MaxFileSize+1)) // Parse refuses the extra byte
	if err != nil {
		return malformed(err)
	}
	f.File, err = listener.Parse(text)
	return err
}

func (c *console) getFile(r *http.Request, _ nothing) (listenerFile, error) {
	file, err := c.ctl.Get(r.Context(), r.URL.Query().Get("listener"))
	return listenerFile{file}, err
}

func agreed(r *http.Request) func(control.Exposure) bool {
	return func(control.Exposure) bool { return r.URL.Query().Get(sendVariables.Name) == "true" }
}

func (c *console) planFile(r *http.Request, file listenerFile) (*control.Plan, error) {
	if _, err := c.requireConsent(r.Context(), file.File, agreed(r)); err != nil {
		return nil, err
	}
	return c.ctl.Plan(r.Context(), file.File)
}

func (c *console) applyFile(r *http.Request, file listenerFile) (*control.Plan, error) {
	plan, err := c.planFile(r, file)
	if err != nil {
		return nil, err
	}
	return plan, c.apply(r, plan)
}

func (c *console) previewFile(r *http.Request, file listenerFile) ([]control.Preview, error) {
	plan, err := c.planFile(r, file)
	if err != nil {
		return nil, err
	}
	previews := make([]control.Preview, len(plan.Listeners))
	for i := 0; i < len(previews) && err == nil; i++ {
		previews[i], err = c.ctl.Preview(r.Context(), plan.Listeners[i], uint(number(r, "sample")))
	}
	return previews, err
}

func (c *console) testConnection(r *http.Request, connection listener.Connection) (control.Reach, error) {
	file, err := fileOf(connection)
	if err != nil {
		return control.Reach{}, err
	}
	if _, err := c.requireConsent(r.Context(), file, agreed(r)); err != nil {
		return control.Reach{}, err
	}
	return c.ctl.TryConnection(r.Context(), file.Connections[0])
}

func (c *console) cancelSnapshots(r *http.Request, _ nothing) (cancelled, error) {
	n, err := c.ctl.CancelSnapshots(r.Context(), r.PathValue("name"), cursor.JobID(number(r, "job")))
	return cancelled{n}, err
}

func (c *console) resetCursor(r *http.Request, in resetRequest) (reset *control.Reset, err error) {
	err = change(r, func(ctx context.Context, name string) error {
		if reset, err = c.ctl.PlanReset(ctx, name, in.At); err != nil || in.DryRun {
			return err
		}
		return c.ctl.ResetCursor(ctx, reset)
	})
	return reset, err
}

func (c *console) findEvents(r *http.Request, _ nothing) (control.Trace, error) {
	return c.ctl.Trace(r.Context(), r.PathValue("name"), r.URL.Query().Get("traceKey"), number(r, "before"))
}

func (c *console) tail(w http.ResponseWriter, r *http.Request) error {
	return c.stream(w, r, int(min(number(r, "last"), 1000)), func(s control.Sighting) (string, string, error) {
		if s.Notice != nil {
			text, err := page.Marshal(s.Notice)
			return "notice", string(text), err
		}
		text, err := page.Marshal(s.Event)
		return "event", string(text), err
	})
}

func (c *console) listErrors(r *http.Request, _ nothing) (control.ErrorPage, error) {
	query := r.URL.Query()
	list := cmp.Or(control.ErrorList(query.Get("list")), control.OpenErrors)
	return c.ctl.Errors(r.Context(), r.PathValue("name"), list, filterOf(query), query.Get("after"))
}

// number reads an integer parameter, which checkQuery has accepted. It is zero when left out.
func number(r *http.Request, name string) uint64 {
	n, _ := strconv.ParseUint(r.URL.Query().Get(name), 10, 64)
	return n
}
