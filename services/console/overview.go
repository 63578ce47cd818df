package console

import (
	"net/http"
	"time"

	"github.com/mongocdc/mongocdc/shared/control"
)

type overview struct {
	Listeners []watched
	// Connected says, while there is no listener, whether there is a connection to make one on.
	Connected bool

	Rate       float64
	Lag        int64
	OpenErrors uint64
	Troubled   int
}

func (c *console) overview(w http.ResponseWriter, r *http.Request) error {
	statuses, err := c.ctl.Statuses(r.Context())
	if err != nil {
		return err
	}
	o := overview{Listeners: c.history.record(time.Now(), statuses...)}
	for _, s := range statuses {
		o.Rate += s.EventsPerSecond
		o.OpenErrors += s.OpenErrors
		if s.State != control.Paused {
			o.Lag = max(o.Lag, s.LagSeconds)
		}
		if s.State == control.Failed || s.State == control.Waiting || s.Warning != "" {
			o.Troubled++
		}
	}
	if len(statuses) == 0 {
		connections, err := c.ctl.Connections(r.Context())
		if err != nil {
			return err
		}
		o.Connected = len(connections) > 0
	}
	return c.render(w, http.StatusOK, "overview", view{Title: "Listeners", Section: "listeners", Data: o})
}
