package page

import (
	"bytes"
	"encoding/json"
)

// The most bytes in the parts of a Report.
const (
	MaxMessage = 16 << 10
	MaxCode    = 256
)

// HeaderAttempt counts an error's retries from 1, on a retry page.
const HeaderAttempt = "Mongocdc-Attempt"

// ErrorSubject takes a listener's reports, as requests.
func ErrorSubject(listener string) string { return "mongocdc.errors." + listener }

// RetryStream holds a listener's retries. Each subscriber has a durable consumer of its own name there.
func RetryStream(listener string) string { return "MONGOCDC_RETRIES_" + listener }

// RetrySubject carries the retries of one subscriber, each as a page of one event.
func RetrySubject(listener, subscriber string) string {
	return "mongocdc.retries." + listener + "." + subscriber
}

// Report is a subscriber's request on ErrorSubject. It has either Event or Confirm.
type Report struct {
	Subscriber string `json:"subscriber"`
	// Instance is the page's. It is optional, and keeps the report from a later listener of the same name.
	Instance string `json:"instance,omitempty"`

	// Event is the one that could not be handled. Seq, NS and RetryOf are enough while its page is kept.
	Event   *Event `json:"event,omitempty"`
	Message string `json:"message,omitempty"`
	Code    string `json:"code,omitempty"`

	// Confirm is the retryOf of a retry that the subscriber is about to apply, and Attempt its HeaderAttempt.
	Confirm string `json:"confirm,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
}

// Reply answers a Report. A failure that may pass is not answered, so that the subscriber asks again.
type Reply struct {
	// ID names the stored error.
	ID string `json:"id,omitempty"`
	// Apply answers Confirm. When it is false, the retry is acknowledged without being applied.
	Apply *bool `json:"apply,omitempty"`
	// Error says why the request was refused. Nothing was stored.
	Error string `json:"error,omitempty"`
}

// Marshal is json.Marshal without the escaping of HTML, which would alter records and swell them.
func Marshal[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
