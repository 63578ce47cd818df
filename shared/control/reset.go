package control

import (
	"context"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
)

// Reset is a checked request to move a cursor.
type Reset struct {
	Listener     string   `json:"listener"`
	Consequences []string `json:"consequences"`

	at       *listener.Start
	snapshot *cursor.Request
}

// PlanReset checks a move to a time or resume token, written as for `startAt`. With neither, it will be as if there
// were no cursor yet.
func (c *Control) PlanReset(ctx context.Context, name, at string) (*Reset, error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return nil, err
	}
	reset := &Reset{Listener: name}
	if at != "" {
		if reset.at, err = listener.ParseStart(at); err != nil {
			return nil, fault.Refusal(err.Error())
		}
	}
	stored, err := c.Store.Align(ctx, l)
	if err != nil {
		return nil, err
	}
	config, mongo, err := c.Source(ctx, l)
	if err != nil {
		return nil, err
	}
	defer mongo.Close()

	say := func(format string, args ...any) {
		reset.Consequences = append(reset.Consequences, fmt.Sprintf(format, args...))
	}
	from := stored.Oldest().Time().Format(time.RFC3339)
	if reset.at == nil {
		say("changes from %s until now are skipped", from)
		reset.snapshot = firstSnapshot(config.Snapshot.Mode, cursor.GapReset)
	} else if to := startToken(*reset.at); to < stored.Oldest() {
		say("changes from %s until %s are delivered again, under new seq numbers", to.Time().Format(time.RFC3339), from)
	} else {
		say("changes from %s until %s are skipped", from, to.Time().Format(time.RFC3339))
	}
	say("subscribers get a gap notice")
	if reset.at == nil && reset.snapshot == nil {
		say("no snapshot is taken; `mongocdc snapshot %s` afterwards brings a copy up to date", config.Name)
	}
	if len(stored.Jobs) > 0 {
		say("snapshots that are running or due are called off")
	}
	if reset.snapshot != nil {
		survey, err := mongo.Survey(ctx, config.Selection)
		if err != nil {
			return nil, err
		}
		say("%s", forecast(ctx, mongo, snapshotted(config, source.Captured(survey, config.Selection)), "snapshotted first"))
	}
	if reset.at != nil {
		return reset, tryStart(ctx, mongo, config.Selection, startToken(*reset.at))
	}
	return reset, nil
}

// ResetCursor starts a new epoch, on the cluster that the connection points at now. Pages and seq go on counting.
func (c *Control) ResetCursor(ctx context.Context, reset *Reset) error {
	l, err := c.Listener(ctx, reset.Listener)
	if err != nil {
		return err
	}
	config, mongo, err := c.Source(ctx, l)
	if err != nil {
		return err
	}
	defer mongo.Close()
	survey, err := mongo.Survey(ctx, config.Selection)
	if err != nil {
		return err
	}
	cluster, err := mongo.Identify(ctx, survey)
	if err != nil {
		return err
	}
	var start cursor.Token
	if reset.at != nil {
		start = startToken(*reset.at)
	} else if start, err = mongo.Now(ctx, config.Selection); err != nil {
		return err
	}
	if _, err := c.Store.Cursors.Change(ctx, l.Key(), func(stored *cursor.Cursor) error {
		stored.Align(l.Generation, l.Backfill)
		if reset.at == nil {
			stored.SkipAhead(start, cluster, cursor.GapReset, reset.snapshot)
		} else {
			stored.Place(start, cluster, cursor.GapReset, reset.snapshot)
		}
		return nil
	}); err != nil {
		return err
	}
	return c.announce(ctx, l)
}
