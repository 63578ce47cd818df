package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/fault"
)

// maxEditable is the most bytes of retry data that the page offers to edit. A browser crawls on more.
const maxEditable = 1 << 20

type errorList struct {
	control.ErrorPage
	failures.Filter
	List  control.ErrorList
	After string
}

func filterOf(values url.Values) failures.Filter {
	return failures.Filter{Subscriber: values.Get("subscriber"), NS: values.Get("ns"), Code: values.Get("code"), TraceKey: values.Get("traceKey")}
}

// Filtered reports whether the list is narrowed.
func (l errorList) Filtered() bool { return l.Filter != failures.Filter{} }

// Link leads to a list under the same filter.
func (l errorList) Link(list control.ErrorList, after string) string {
	query := url.Values{}
	for key, value := range map[string]string{
		"list": string(list), "after": after, "subscriber": l.Subscriber, "ns": l.NS, "code": l.Code, "traceKey": l.TraceKey,
	} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return "?" + query.Encode()
}

func (c *console) errorList(w http.ResponseWriter, r *http.Request) (err error) {
	query := r.URL.Query()
	l := errorList{Filter: filterOf(query), List: cmp.Or(control.ErrorList(query.Get("list")), control.OpenErrors), After: query.Get("after")}
	if l.ErrorPage, err = c.ctl.Errors(r.Context(), r.PathValue("name"), l.List, l.Filter, l.After); err != nil {
		return err
	}
	return c.renderTab(w, r, "Errors", "errors", l)
}

// settlement is what can be done to a selection of errors.
type settlement struct {
	do   func(*failures.Store, context.Context, failures.Selection) (failures.Outcome, error)
	done string
}

var settlements = map[string]settlement{
	"retry":   {(*failures.Store).Retry, "Sent %s for retry."},
	"resolve": {(*failures.Store).Resolve, "Resolved %s."},
}

func (c *console) settle(r *http.Request, step string, selection failures.Selection) (failures.Outcome, error) {
	s, ok := settlements[step]
	if !ok {
		return failures.Outcome{}, notFound(nil, r)
	}
	errs, err := c.ctl.Failures(r.Context(), r.PathValue("name"))
	if err != nil {
		return failures.Outcome{}, err
	}
	return s.do(errs, r.Context(), selection)
}

func (c *console) settleErrors(r *http.Request) (update, error) {
	selection := failures.Selection{IDs: r.PostForm["id"]}
	if r.PostForm.Has("all") {
		selection = failures.Selection{All: true, Filter: filterOf(r.PostForm)}
	} else if len(selection.IDs) == 0 {
		return update{}, fault.Refusal("tick the errors first")
	}
	step := r.PathValue("step")
	outcome, err := c.settle(r, step, selection)
	if err != nil {
		return update{}, err
	}
	u := update{Done: true, Message: fmt.Sprintf(settlements[step].done, plural(outcome.Done, "error"))}
	refused := refusals{len(outcome.Refused), outcome.Refused[:min(len(outcome.Refused), 10)]}
	return u.with("refusals", refused)
}

type refusals struct {
	Count int
	First []failures.Refused
}

type errorDetail struct {
	failures.Error
	// Text is the retry data, if it can be edited here.
	Text string
}

func (c *console) errorDetail(w http.ResponseWriter, r *http.Request) error {
	e, err := c.getError(r)
	if err != nil {
		return err
	}
	detail := errorDetail{Error: e}
	if e.State != failures.Resolved && e.NoRetry == "" && len(e.Record) <= maxEditable {
		detail.Text = indent(e.Record)
	}
	return c.renderTab(w, r, "Errors", "error", detail)
}

func (c *console) getError(r *http.Request) (failures.Error, error) {
	errs, err := c.ctl.Failures(r.Context(), r.PathValue("name"))
	if err != nil {
		return failures.Error{}, err
	}
	return errs.Get(r.Context(), r.PathValue("id"))
}

func (c *console) editError(r *http.Request, record []byte) (failures.Error, error) {
	errs, err := c.ctl.Failures(r.Context(), r.PathValue("name"))
	if err != nil {
		return failures.Error{}, err
	}
	return errs.Edit(r.Context(), r.PathValue("id"), record)
}

// repairError saves, retries or resolves one error. A retry sends what the page shows, so it saves first.
func (c *console) repairError(r *http.Request) (update, error) {
	e, err := c.getError(r)
	if err != nil {
		return update{}, err
	}
	step, text := r.PathValue("step"), strings.ReplaceAll(r.PostForm.Get("record"), "\r\n", "\n")
	if (step == "save" || step == "retry") && r.PostForm.Has("record") && text != indent(e.Record) {
		if _, err := c.editError(r, []byte(text)); err != nil {
			return update{}, err
		}
	}
	if step == "save" {
		return update{Done: true, Message: "Saved the retry data."}, nil
	}
	outcome, err := c.settle(r, step, failures.Selection{IDs: []string{e.ID}})
	if err != nil {
		return update{}, err
	} else if len(outcome.Refused) > 0 {
		return update{}, fault.Refusal(outcome.Refused[0].Reason)
	}
	return update{Done: true, Message: fmt.Sprintf(settlements[step].done, "the error")}, nil
}
