package console

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// listenerView is what all of a listener's tabs show, and the part that is one tab's own.
type listenerView struct {
	watched
	Own any
}

func (c *console) renderTab(w http.ResponseWriter, r *http.Request, tab, name string, own any) error {
	status, err := c.ctl.Status(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	data := listenerView{c.history.record(time.Now(), status)[0], own}
	return c.render(w, http.StatusOK, name, view{Title: status.Name + " · " + tab, Section: "listeners", Tab: tab, Data: data})
}

func (c *console) listener(w http.ResponseWriter, r *http.Request) error {
	return c.renderTab(w, r, "Overview", "listener", nil)
}

// Stream holds the listener's pages.
func (v listenerView) Stream() string { return page.Stream(v.Name) }

// flowStep is a column in the picture of a listener: services that work side by side.
type flowStep struct {
	Stages  []control.Stage
	Backlog uint64
}

// Flow puts the snapshotter beside the reader, as both feed the envelope-builder. The courier is not on the pages' way.
func (v listenerView) Flow() (steps []flowStep) {
	for _, stage := range v.Stages {
		if stage.Service == store.Courier {
			continue
		} else if stage.Service != store.Snapshotter || steps == nil {
			steps = append(steps, flowStep{})
		}
		last := &steps[len(steps)-1]
		last.Stages, last.Backlog = append(last.Stages, stage), last.Backlog+stage.Backlog
	}
	return steps
}

// Unacknowledged is how far the slowest subscriber is behind.
func (v listenerView) Unacknowledged() (pages uint64) {
	for _, s := range v.Subscribers {
		pages = max(pages, s.Behind)
	}
	return pages
}

type checkup struct{ Found, Passed []control.Finding }

func (c *console) findings(w http.ResponseWriter, r *http.Request) error {
	findings, err := c.ctl.Check(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	var result checkup
	for _, f := range findings {
		if f.Severity == control.SeverityOK {
			result.Passed = append(result.Passed, f)
		} else {
			result.Found = append(result.Found, f)
		}
	}
	return writeParts(w, "findings", result)
}

// change makes a change to the listener that the path names.
func change(r *http.Request, do func(context.Context, string) error) error {
	ctx, cancel := uninterrupted(r)
	defer cancel()
	return do(ctx, r.PathValue("name"))
}

func (c *console) pause(r *http.Request) (update, error) {
	return update{Done: true, Message: "Paused. The cursor is kept."}, change(r, c.ctl.Pause)
}

func (c *console) resume(r *http.Request) (update, error) {
	return update{Done: true, Message: "Going on from the cursor."}, change(r, c.ctl.Resume)
}

func (c *console) deleteListener(r *http.Request) (update, error) {
	name := r.PathValue("name")
	if strings.TrimSpace(r.PostForm.Get("confirm")) != name {
		return update{}, fault.Refusal("type the listener's name, " + name + ", to delete it")
	}
	return update{Go: "/", Message: "Deleted " + name + "."}, change(r, c.ctl.Delete)
}

func (c *console) backfill(r *http.Request) (update, error) {
	backfill, err := c.ctl.Snapshot(r.Context(), r.PathValue("name"), splitList(r.PostForm.Get("collections")), r.PostForm.Get("filter"))
	return update{Done: true, Message: backfill.Forecast + "."}, err
}

func (c *console) cancelSnapshot(r *http.Request) (update, error) {
	job, err := strconv.ParseUint(r.PostForm.Get("job"), 10, 64)
	if err != nil {
		return update{}, malformed(err)
	}
	cancelled, err := c.ctl.CancelSnapshots(r.Context(), r.PathValue("name"), cursor.JobID(job))
	return update{Done: true, Message: fmt.Sprintf("Called off %s.", plural(cancelled, "snapshot"))}, err
}

type resetReview struct {
	*control.Reset
	At string
}

func (c *console) planReset(r *http.Request) (update, error) {
	at := strings.TrimSpace(r.PostForm.Get("at"))
	reset, err := c.ctl.PlanReset(r.Context(), r.PathValue("name"), at)
	if err != nil {
		return update{}, err
	}
	return update{Done: true, Open: "reset-review"}.with("reset-review", resetReview{reset, at})
}

func (c *console) reset(r *http.Request) (update, error) {
	_, err := c.resetCursor(r, resetRequest{At: r.PostForm.Get("at")})
	return update{Done: true, Message: "The cursor is reset."}, err
}
