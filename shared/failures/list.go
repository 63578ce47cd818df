package failures

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// The number of errors in a Listing.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// entryBatch keeps a fetch of the largest errors within what a NATS server buffers for a client.
const entryBatch = 256

// Filter picks errors. Each part that is set must match exactly.
type Filter struct {
	Subscriber string `json:"subscriber,omitempty"`
	NS         string `json:"ns,omitempty"`
	Code       string `json:"code,omitempty"`
	TraceKey   string `json:"traceKey,omitempty"`
	// Since leaves out errors that were last changed before it.
	Since time.Time `json:"since,omitzero"`
}

func (f Filter) span(s shelf) (span, error) {
	if f.Subscriber != "" && !subscriberPattern.MatchString(f.Subscriber) {
		return span{}, fault.Refuse("%.80q is not the name of a subscriber", f.Subscriber)
	}
	part := span{since: f.Since, batch: entryBatch}
	if f.Since = (time.Time{}); f == (Filter{}) {
		return part, nil
	}
	tokens := []string{"*", cmp.Or(f.Subscriber, "*"), "*", "*", "*"}
	for i, text := range []string{f.NS, f.Code, f.TraceKey} {
		if text != "" {
			tokens[2+i] = token(text)
		}
	}
	part.subject = s.prefix + strings.Join(tokens, ".")
	return part, nil
}

// Query asks for one page of errors.
type Query struct {
	Filter
	// Resolved lists resolved errors in place of open ones.
	Resolved bool
	// After is the Next of the listing before.
	After uint64
	// Limit is DefaultLimit when it is zero.
	Limit int
}

// Listing is one page of errors, in the order of their last change.
type Listing struct {
	Errors []Error `json:"errors"`
	// More is the number of matching errors that follow, and Next is the Query.After that lists them.
	More uint64 `json:"more"`
	Next uint64 `json:"next,omitempty"`
}

// List returns errors without their records.
func (s *Store) List(ctx context.Context, q Query) (Listing, error) {
	limit := cmp.Or(q.Limit, DefaultLimit)
	if limit < 1 || limit > MaxLimit {
		return Listing{}, fault.Refuse("a listing has 1 to %d errors, not %d", MaxLimit, limit)
	}
	from := s.open
	if q.Resolved {
		from = s.resolved
	}
	part, err := q.span(from)
	if err != nil {
		return Listing{}, err
	}
	if part.batch = min(limit, entryBatch); q.After > 0 {
		part.from = q.After + 1
	}
	listing := Listing{Errors: []Error{}}
	err = from.entries(ctx, part, func(e *entry, pending uint64) error {
		if listing.Errors = append(listing.Errors, e.Error); len(listing.Errors) < limit {
			return nil
		}
		if listing.More = pending; pending > 0 {
			listing.Next = e.revision
		}
		return errEnough
	})
	return listing, err
}

// Get returns an error, open or resolved, with its whole key and record.
func (s *Store) Get(ctx context.Context, id string) (Error, error) {
	e, err := s.load(ctx, id)
	if err != nil {
		return Error{}, err
	}
	err = s.fill(ctx, &e.Event)
	return e.Error, err
}
