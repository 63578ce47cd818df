package testbed

import (
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
)

// Reply is a courier's answer to a subscriber.
type Reply struct {
	ID, Error string
	Apply     *bool
}

// Ask sends a request to a listener's errors subject, and waits until a courier answers.
func Ask(t T, conn *nats.Conn, listener, request string) (reply Reply) {
	t.Helper()
	var answer *nats.Msg
	Retry(t, "a courier", func() (err error) {
		answer, err = conn.Request("mongocdc.errors."+listener, []byte(request), 5*time.Second)
		return err
	})
	Check(t, json.Unmarshal(answer.Data, &reply))
	return reply
}
