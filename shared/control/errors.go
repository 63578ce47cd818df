package control

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/fault"
)

// ErrorList names one of a listener's lists of errors.
type ErrorList string

// The lists. Retried errors are also in one of the other two.
const (
	OpenErrors     ErrorList = "open"
	RetriedErrors  ErrorList = "retried"
	ResolvedErrors ErrorList = "resolved"
)

// maxSifted bounds the listings that one page of retried errors is sifted from.
const maxSifted = 100

// ErrorPage is a part of a list, in the order of the errors' last change.
type ErrorPage struct {
	Errors []failures.Error `json:"errors"`
	// Next is set if the list goes on, and is the `after` that continues it.
	Next string `json:"next,omitempty"`
}

// Failures opens a live listener's errors.
func (c *Control) Failures(ctx context.Context, name string) (*failures.Store, error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return nil, err
	}
	return failures.For(ctx, c.Store.Conn, l)
}

// Errors lists a listener's errors, without their records.
func (c *Control) Errors(ctx context.Context, name string, list ErrorList, filter failures.Filter, after string) (ErrorPage, error) {
	if !slices.Contains([]ErrorList{OpenErrors, RetriedErrors, ResolvedErrors}, list) {
		return ErrorPage{}, fault.Refuse("%.40q is not a list of errors; ask for open, retried or resolved", list)
	}
	query := failures.Query{Filter: filter, Resolved: list == ResolvedErrors}
	if after != "" {
		position, resolved := strings.CutPrefix(after, "r")
		n, err := strconv.ParseUint(position, 10, 64)
		if err != nil {
			return ErrorPage{}, fault.Refusal("`after` takes the `next` of an earlier page")
		}
		query.After, query.Resolved = n, query.Resolved || resolved
	}
	errs, err := c.Failures(ctx, name)
	if err != nil {
		return ErrorPage{}, err
	}
	result := ErrorPage{Errors: []failures.Error{}}
	for range maxSifted {
		listing, err := errs.List(ctx, query)
		if err != nil {
			return ErrorPage{}, err
		}
		result.Errors = append(result.Errors, slices.DeleteFunc(listing.Errors, func(e failures.Error) bool {
			return list == RetriedErrors && e.Attempts == 0
		})...)
		if query.After = listing.Next; listing.Next == 0 {
			if list != RetriedErrors || query.Resolved {
				return result, nil
			}
			query.Resolved = true
		}
		if len(result.Errors) >= failures.DefaultLimit {
			break
		}
	}
	if result.Next = strconv.FormatUint(query.After, 10); query.Resolved {
		result.Next = "r" + result.Next
	}
	return result, nil
}
