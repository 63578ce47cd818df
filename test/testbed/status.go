package testbed

import (
	"encoding/json"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Status is what `mongocdc status LISTENER --json` prints.
type Status struct {
	Name                 string   `json:"name"`
	State                string   `json:"state"`
	Reason               string   `json:"reason"`
	LagSeconds           *float64 `json:"lagSeconds"`
	OplogHeadroomSeconds *float64 `json:"oplogHeadroomSeconds"`
	Readers              []struct {
		ID          string   `json:"id"`
		Collections []string `json:"collections"`
	} `json:"readers"`
	Raw json.RawMessage `json:"-"`
}

// Status returns a listener's status.
func (d *Deployment) Status(listener string) Status {
	d.t.Helper()
	return d.WaitStatus(listener, "have a status", func(Status) bool { return true })
}

// WaitState waits until a listener is in a state, such as "streaming".
func (d *Deployment) WaitState(listener, state string) Status {
	d.t.Helper()
	return d.WaitStatus(listener, "be "+state, func(status Status) bool { return status.State == state })
}

// WaitStatus waits until a listener's status is as wanted. what completes "waiting for listener orders to".
func (d *Deployment) WaitStatus(listener, what string, wanted func(Status) bool) (status Status) {
	d.t.Helper()
	Retry(d.t, "listener "+listener+" to "+what, func() error {
		result := d.CLI("status", listener, "--json")
		status = Status{Raw: json.RawMessage(result.Stdout)}
		if json.Unmarshal(status.Raw, &status) != nil || !wanted(status) {
			return fmt.Errorf("status printed %s", result.Output())
		}
		return nil
	})
	return status
}

// Cursor is what `mongocdc cursor show LISTENER --json` prints.
type Cursor struct {
	Epoch     int
	Positions []struct {
		Token       string
		Collections []string
	}
	Snapshots []struct {
		Reason     string
		Namespaces []string
	}
}

// Reached reports whether the cursor has come to a cluster time. A token begins with its time, and sorts as text.
func (c Cursor) Reached(at bson.Timestamp) bool {
	for _, position := range c.Positions {
		if position.Token < fmt.Sprintf("82%08X%08X", at.T, at.I) {
			return false
		}
	}
	return len(c.Positions) > 0
}

// Cursor returns a listener's stored cursor.
func (d *Deployment) Cursor(listener string) (cursor Cursor) {
	d.t.Helper()
	Check(d.t, json.Unmarshal([]byte(d.MustCLI("cursor", "show", listener, "--json").Stdout), &cursor))
	return cursor
}
