package console

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// unnamed stands for the name while none is typed, so that the preview need not wait for one.
const unnamed = "new-listener"

// shownProperties always have a row, whose placeholder is the default.
var shownProperties = []string{"snapshot.mode", "capture.mode"}

// form is the listener form, and what has come of it.
type form struct {
	draft
	// Basis identifies the stored listener that is being edited. It is empty for a new one.
	Basis  string
	Choice connectionChoice

	problems, notes listener.Problems
	// Invalid says that it cannot be saved as it is.
	Invalid   bool
	Exposures []control.Exposure
	Preview   control.Preview
	Plan      control.ListenerPlan
	YAML      string
}

func (c *console) newListener(w http.ResponseWriter, r *http.Request) (err error) {
	f := form{draft: draft{url.Values{}}}
	if f.Choice, err = c.connectionChoice(r, r.FormValue("connection")); err != nil {
		return err
	} else if len(f.Choice.Connections) == 0 {
		http.Redirect(w, r, "/connections", http.StatusSeeOther)
		return nil
	}
	return c.render(w, http.StatusOK, "new", view{Title: "New listener", Section: "listeners", Data: f})
}

func (c *console) editListener(w http.ResponseWriter, r *http.Request) error {
	file, err := c.ctl.Get(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	l := file.Listeners[0]
	f := form{Basis: basisOf(l)}
	if f.draft, err = draftOf(l); err != nil {
		return err
	}
	if f.Choice, err = c.connectionChoice(r, l.Connection); err != nil {
		return err
	}
	return c.renderTab(w, r, "Settings", "settings", f)
}

// basisOf takes a listener whose secrets are masked, so that it is no help in guessing one.
func basisOf(l listener.Listener) string {
	text, _ := json.Marshal(l) // plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// submitListener takes the form through one of its steps: "check" as it is typed, then "review", then "save".
func (c *console) submitListener(r *http.Request) (update, error) {
	f, step := &form{draft: draft{r.PostForm}, Basis: r.PostForm.Get("basis")}, r.PathValue("step")
	if step == "check" && strings.TrimSpace(f.Get("name")) == "" {
		f.Set("name", unnamed)
	}
	plan, err := c.planForm(r, f)
	f.problems, _ = errors.AsType[listener.Problems](err)
	f.Invalid = f.problems != nil || is[unconfirmed](err)
	switch {
	case f.Invalid:
		return update{Invalid: true}.with("form-outcome", f)
	case err != nil:
		return update{}, err
	case step == "save":
		return update{Go: "/listeners/" + f.Plan.Name, Message: "Saved " + f.Plan.Name + "."}, c.apply(r, plan)
	}
	sample, _ := strconv.ParseUint(f.Get("sample"), 10, 32) // anything else is the first
	if f.Preview, err = c.ctl.Preview(r.Context(), f.Plan, uint(sample)); err != nil {
		f.Preview.Reason = err.Error()
	}
	u, err := update{}.with("form-outcome", f)
	if err != nil || step != "review" {
		return u, err
	}
	u.Open = "review"
	return u.with("review", f)
}

func (c *console) planForm(r *http.Request, f *form) (*control.Plan, error) {
	file, err := f.file()
	if err != nil {
		return nil, err
	}
	if err := c.checkBasis(r, file.Listeners[0].Name, f.Basis); err != nil {
		return nil, err
	}
	if f.Exposures, err = c.requireConsent(r.Context(), file, ticked(f.Values["consent"])); err != nil {
		return nil, err
	}
	plan, err := c.ctl.Plan(r.Context(), file)
	if err != nil {
		return nil, err
	}
	yaml, err := file.Redacted().YAML()
	f.Plan, f.notes, f.YAML = plan.Listeners[0], plan.Listeners[0].Notes, string(yaml)
	return plan, err
}

// checkBasis keeps the form from writing over a listener that it has not shown.
func (c *console) checkBasis(r *http.Request, name, basis string) error {
	stored, err := c.ctl.Get(r.Context(), name)
	switch gone := errors.Is(err, store.ErrNotFound); {
	case gone && basis == "":
		return nil
	case gone:
		return listener.Problems{{Message: "this listener has been deleted since the page was opened"}}
	case err != nil:
		return err
	case basis == "":
		return listener.Problems{{Key: "name", Message: "there is a listener of this name already", Fix: "choose another"}}
	case basis != basisOf(stored.Listeners[0]):
		return listener.Problems{{Message: "someone has changed this listener since the page was opened", Fix: "reload the page, and make your edit again"}}
	}
	return nil
}

// forForm rewords what is said of a file for someone who sees none.
func forForm(p listener.Problem) listener.Problem {
	if p.Message == "this key is missing" {
		p.Message, p.Fix = "fill this in", ""
	}
	return p
}
