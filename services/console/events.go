package console

import (
	"net/http"
	"strconv"
	"strings"

	limit "golang.org/x/time/rate"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
)

const (
	// tailLast is how many earlier events the live tail begins with.
	tailLast = 20
	// A busy listener makes more events than a person can read or a browser draw, so the page gets a sample.
	tailRowsPerSecond = 20
	tailBurst         = 100
)

// search is the Events tab. Without a trace key it shows the live tail.
type search struct {
	TraceKey string
	control.Trace
	Errors  []failures.Error
	Refusal string
}

func (c *console) events(w http.ResponseWriter, r *http.Request) (err error) {
	name, s := r.PathValue("name"), search{TraceKey: r.FormValue("traceKey")}
	if s.TraceKey != "" && !isScript(r) { // the script asks only for the heading, and must not search each time
		before, _ := strconv.ParseUint(r.FormValue("before"), 10, 64) // anything else begins at the newest
		if s.Trace, err = c.ctl.Trace(r.Context(), name, s.TraceKey, before); is[fault.Refusal](err) {
			s.Refusal = err.Error()
		} else if err != nil {
			return err
		} else {
			open, err := c.ctl.Errors(r.Context(), name, control.OpenErrors, failures.Filter{TraceKey: s.TraceKey}, "")
			if err != nil {
				return err
			}
			s.Errors = open.Errors
		}
	}
	return c.renderTab(w, r, "Events", "events", s)
}

func (c *console) tailRows(w http.ResponseWriter, r *http.Request) error {
	rows, skipping := limit.NewLimiter(tailRowsPerSecond, tailBurst), false
	return c.stream(w, r, tailLast, func(s control.Sighting) (kind, html string, err error) {
		rare := s.Notice != nil && s.Notice.Type != page.TransactionEnd && s.Notice.Type != page.Skipped
		switch {
		// Waiting for room for several rows gives runs of events, rather than a remark after each.
		case rare || (!skipping || rows.Tokens() >= tailRowsPerSecond) && rows.Allow():
			skipping = false
			html, err = fragment("tail-row", s)
		case skipping:
			return "", "", nil
		default:
			skipping = true
			html, err = fragment("tail-skip", nil)
		}
		return "row", html, err
	})
}

var lineBreaks = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ")

// stream sends a listener's tail as server-sent events. A sighting of no kind is left out.
func (c *console) stream(w http.ResponseWriter, r *http.Request, last int, describe func(control.Sighting) (kind, data string, err error)) error {
	name := r.PathValue("name")
	if _, err := c.ctl.Listener(r.Context(), name); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	response := http.NewResponseController(w)
	send := func(kind, data string) error {
		if _, err := w.Write([]byte("event: " + kind + "\ndata: " + lineBreaks.Replace(data) + "\n\n")); err != nil {
			return err
		}
		return response.Flush()
	}
	if err := response.Flush(); err != nil {
		return err
	}
	err := c.ctl.Tail(r.Context(), name, last, func(s control.Sighting) error {
		kind, data, err := describe(s)
		if kind == "" || err != nil {
			return err
		}
		return send(kind, data)
	})
	if err != nil && r.Context().Err() == nil {
		_ = send("failure", err.Error()) // the status has been sent, so this is all that can be done
	}
	return nil
}
