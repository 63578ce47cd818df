package control

import (
	"context"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/pipeline"
	"github.com/mongocdc/mongocdc/shared/shell"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// The cursor holds the snapshots that are due, and must stay small.
const (
	maxQueuedJobs  = 32
	maxFilterBytes = 16 << 10
	maxNameBytes   = 12 << 10
)

// fitsCursor reports whether one snapshot may name all of these collections.
func fitsCursor(names []namespace.Name) bool {
	bytes := 0
	for _, ns := range names {
		bytes += len(ns)
	}
	return bytes <= maxNameBytes
}

// Backfill is a snapshot that has been made due.
type Backfill struct {
	Job cursor.JobID `json:"job"`
	// Forecast says what will be read, and about how much.
	Forecast string `json:"forecast"`
}

// Snapshot backfills some of a listener's collections, or with none all of them, beside its live changes.
// The filter is a find query in mongosh syntax, or empty.
func (c *Control) Snapshot(ctx context.Context, name string, collections []string, filter string) (Backfill, error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return Backfill{}, err
	}
	config, mongo, err := c.Source(ctx, l)
	if err != nil {
		return Backfill{}, err
	}
	defer mongo.Close()
	survey, err := mongo.Survey(ctx, config.Selection)
	if err != nil {
		return Backfill{}, err
	}
	stored, err := c.Store.Align(ctx, l)
	if err != nil {
		return Backfill{}, err
	}
	if err := mongo.Verify(ctx, stored.Cluster, survey, name); err != nil {
		return Backfill{}, err
	}
	request := cursor.Request{Filter: strings.TrimSpace(filter), Reason: cursor.ReasonRequested}
	if request.Namespaces, err = resolve(collections, l.Database, config, survey); err != nil {
		return Backfill{}, err
	}
	if !fitsCursor(request.Namespaces) {
		return Backfill{}, fault.Refuse("the collections' names are longer than %d bytes in all; name fewer, or none for all of them", maxNameBytes)
	}
	read := request.Namespaces
	if read == nil {
		read = snapshotted(config, source.Captured(survey, config.Selection))
	}
	if request.Filter != "" {
		if err := checkFilter(ctx, mongo, read, request.Filter); err != nil {
			return Backfill{}, err
		}
	}
	backfill := Backfill{Forecast: forecast(ctx, mongo, read, "backfilled")}
	if request.Filter != "" {
		backfill.Forecast += ", before the filter"
	}
	_, err = c.Store.Cursors.Change(ctx, l.Key(), func(stored *cursor.Cursor) error {
		if len(stored.Jobs) >= maxQueuedJobs {
			return fault.Refuse("%d snapshots are due already; wait for them, or call them off with `mongocdc snapshot %s --cancel`", len(stored.Jobs), name)
		}
		backfill.Job = stored.Enqueue(request)
		return nil
	})
	return backfill, err
}

// resolve reads collection names as the listener file does, but knows which of two readings is captured.
func resolve(typed []string, database string, config *listener.Config, survey []source.Collection) (names []namespace.Name, err error) {
	captured := source.Captured(survey, config.Selection)
	named, _ := config.Selection.Named()
	for _, text := range typed {
		readings := []namespace.Name{namespace.Name(text), namespace.Join(database, text)}
		i := slices.IndexFunc(readings, func(ns namespace.Name) bool { return slices.Contains(captured, ns) || slices.Contains(named, ns) })
		if i < 0 {
			if j := slices.IndexFunc(survey, func(c source.Collection) bool { return !c.Watchable() && slices.Contains(readings, c.NS) }); j >= 0 {
				return nil, fault.Refuse("%s is a %s, which has no change stream to keep a copy right; name ordinary collections", survey[j].NS, kindOf(survey[j]))
			}
			return nil, fault.Refuse("%s captures no collection %q; it captures %s", config.Name, text, config.Selection)
		}
		names = append(names, readings[i])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func checkFilter(ctx context.Context, mongo *source.Deployment, read []namespace.Name, text string) error {
	if len(text) > maxFilterBytes {
		return fault.Refuse("the filter is longer than %d bytes; split it over several snapshots", maxFilterBytes)
	}
	filter, err := shell.ParseDocument(text)
	if err != nil {
		return fault.Refuse("the filter: %s", err)
	}
	for _, finding := range pipeline.CheckFilter(filter) {
		if finding.Refused {
			return fault.Refuse("the filter: %s; %s", finding.Message, finding.Fix)
		}
	}
	if len(read) == 0 {
		return nil
	}
	return tryFilter(ctx, mongo, read[0].Database(), filter)
}

// SnapshotEnd reports whether a snapshot has left the list, and which was the last to run to its end.
// A status may be a moment behind on a NATS cluster; this is not.
func (c *Control) SnapshotEnd(ctx context.Context, name string, job cursor.JobID) (over bool, last cursor.Finished, err error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return false, last, err
	}
	stored, err := c.Store.Align(ctx, l)
	return err == nil && stored.Removed(job), stored.Finished, err
}

// CancelSnapshots calls off one snapshot, or with job zero all that are running or due, and returns their number.
// One that has begun ends with a snapshot_finished notice that is not complete.
func (c *Control) CancelSnapshots(ctx context.Context, name string, job cursor.JobID) (cancelled int, err error) {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return 0, err
	}
	_, err = c.Store.Cursors.Change(ctx, l.Key(), func(stored *cursor.Cursor) error {
		cancelled = 0
		for _, due := range stored.Jobs {
			if job == 0 || due.ID == job {
				stored.Remove(due.ID)
				cancelled++
			}
		}
		if cancelled == 0 {
			return store.ErrUnchanged
		}
		return nil
	})
	return cancelled, err
}
