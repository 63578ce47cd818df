package courier

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxReply is the most of a reply that is read.
	maxReply      = 8 << 20
	maxRetryAfter = time.Hour
	// maxQuoted is the most of a reply that goes into an error's message.
	maxQuoted = 1000
)

// response is a receiver's reply.
type response struct {
	status     int
	body       string
	retryAfter time.Duration
}

func readResponse(reply *http.Response, now time.Time) (response, error) {
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	return response{reply.StatusCode, string(body), retryAfter(reply.Header.Get("Retry-After"), now)}, err
}

// retryAfter reads a number of seconds or a date. Anything else is no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	at, _ := http.ParseTime(header)
	return min(max(at.Sub(now), 0), maxRetryAfter)
}

func (r response) accepted() bool { return r.status/100 == 2 }

func (r response) statusText() string {
	return strings.TrimSpace(strconv.Itoa(r.status) + " " + http.StatusText(r.status))
}

// trouble says why the page has to be sent again, completing the sentence "the webhook". It is nil if it need not be.
func (r response) trouble(skipRetries bool) error {
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return errors.New("answered " + r.statusText())
	}
	switch class := r.status / 100; {
	case class == 2 && len(r.body) > maxReply && r.errors().IsArray():
		return fmt.Errorf("listed errors in a reply of more than %d bytes, which is not read to its end", maxReply)
	case class == 2, class == 4 && !skipRetries:
		return nil
	case class == 3:
		return errors.New("answered " + r.statusText() + ", and redirects are not followed, so give webhook.url the final address")
	case class == 4:
		return errors.New("answered " + r.statusText() + ", and under skipRetries its records would be lost")
	default:
		return errors.New("answered " + r.statusText())
	}
}

// rejection is why a receiver turned an event down.
type rejection struct{ code, message string }

func (r response) errors() gjson.Result {
	return gjson.Parse(strings.TrimPrefix(r.body, "\ufeff")).Get("errors")
}

// rejections are the errors that a 2xx lists, by seq.
func (r response) rejections() map[uint64]rejection {
	listed := r.errors()
	if !r.accepted() || !listed.IsArray() {
		return nil
	}
	all := map[uint64]rejection{}
	for _, item := range listed.ForEach {
		all[item.Get("seq").Uint()] = rejection{item.Get("code").String(), cmp.Or(item.Get("message").String(), "the webhook listed it as an error")}
	}
	return all
}

// summary is the status and the start of the body. Secrets are hidden first, so that none is cut in two.
func (r response) summary(hide func(string) string) string {
	body := hide(strings.TrimSpace(r.body))
	if body == "" {
		return r.statusText()
	}
	return r.statusText() + ": " + strings.ToValidUTF8(body[:min(len(body), maxQuoted)], "")
}
