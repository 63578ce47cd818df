package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// rejection is a failure of the request as HTTP.
type rejection struct {
	status  int
	message string
}

func (r rejection) Error() string { return r.message }

// malformed is the failure to read a request.
func malformed(err error) error {
	if is[*http.MaxBytesError](err) {
		return err
	}
	return rejection{http.StatusBadRequest, "the request cannot be read: " + err.Error()}
}

func notFound(_ http.ResponseWriter, r *http.Request) error {
	if isAPI(r) {
		return rejection{http.StatusNotFound, fmt.Sprintf("there is no operation %s %s; /api lists them", r.Method, r.URL.Path)}
	}
	return rejection{http.StatusNotFound, "there is no such page"}
}

// failure is the body of every answer that is not a success, other than a whole page.
type failure struct {
	Error     string             `json:"error"`
	Problems  listener.Problems  `json:"problems,omitempty"`
	Exposures []control.Exposure `json:"exposures,omitempty"`
}

func (c *console) fail(w http.ResponseWriter, r *http.Request, err error) {
	status, body := statusOf(err), failure{Error: err.Error()}
	body.Problems, _ = errors.AsType[listener.Problems](err)
	body.Exposures, _ = errors.AsType[unconfirmed](err)
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		body.Error = "the request is larger than " + humanize.IBytes(uint64(large.Limit))
	}
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		c.Log.Warn("a console request failed", "route", r.Pattern, "error", err)
	}
	// Neither fails unless the client has gone.
	if isAPI(r) || isScript(r) {
		_ = writeJSON(w, status, body)
	} else {
		_ = c.render(w, status, "failure", view{Title: http.StatusText(status), Anonymous: true, Data: body})
	}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[rejection](err); ok {
		return r.status
	}
	switch {
	case is[*http.MaxBytesError](err):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, store.ErrConflict):
		return http.StatusConflict
	case is[listener.Problems](err), is[unconfirmed](err), is[fault.Refusal](err):
		return http.StatusUnprocessableEntity
	default:
		return http.StatusServiceUnavailable // what is left comes from NATS or MongoDB
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// isScript reports whether the pages' own script is asking.
func isScript(r *http.Request) bool { return r.Header.Get("Console-Script") != "" }
