// Package failures keeps the errors that subscribers report, and lists, edits, retries and resolves them. It is the
// one implementation behind the courier, the CLI and the console.
//
// Each error is one message in a stream of open errors or one of resolved errors. Its subject holds what can be
// filtered by, so the server does the searching, and the number of open errors is the length of a stream. Every write
// is a compare-and-swap, so any number of processes may work on the same errors.
package failures

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// State is where an error stands.
type State string

// The states. An error that is Retrying is still open.
const (
	Open     State = "open"
	Retrying State = "retrying"
	Resolved State = "resolved"
)

// Resolver says what resolved an error.
type Resolver string

// The ways in which an error is resolved.
const (
	ByUser       Resolver = "user"
	ByRetry      Resolver = "retry"
	ByLaterEvent Resolver = "later_event"
)

// Error is one event that one subscriber could not handle. Its JSON is both shown and stored.
type Error struct {
	ID         string `json:"id"`
	State      State  `json:"state"`
	Subscriber string `json:"subscriber"`
	// Message and Code are those of the latest failure.
	Message string    `json:"message"`
	Code    string    `json:"code,omitempty"`
	Opened  time.Time `json:"opened"`
	// Attempts counts the retries, and Edited says that the record is no longer the one that was published.
	Attempts int  `json:"attempts,omitempty"`
	Edited   bool `json:"edited,omitempty"`
	// NoRetry says why the error cannot be retried, as far as is known without trying.
	NoRetry    string    `json:"noRetry,omitempty"`
	Resolved   time.Time `json:"resolved,omitzero"`
	ResolvedBy Resolver  `json:"resolvedBy,omitempty"`

	// Event has no record in a listing, or under skipRetries.
	page.Event
}

// IsRefusal reports whether err is a fault.Refusal, or store.ErrNotFound.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[fault.Refusal](err)
	return refused || errors.Is(err, store.ErrNotFound)
}

// subscriberName is what may stand as one token of a subject.
const subscriberName = `[A-Za-z0-9_-]{1,200}`

var (
	subscriberPattern = regexp.MustCompile(`^` + subscriberName + `$`)
	idPattern         = regexp.MustCompile(`^(` + subscriberName + `)-([1-9][0-9]{0,19})$`)
)

// idOf is the same for every report of one event by one subscriber, which makes a repeated report harmless.
func idOf(subscriber string, seq uint64) string {
	return subscriber + "-" + strconv.FormatUint(seq, 10)
}
