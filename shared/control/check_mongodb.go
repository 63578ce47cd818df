package control

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/secret"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	// shortWindow would not outlast a night's outage.
	shortWindow = 12 * time.Hour
	// idleLag is above how far the cursor of a listener that keeps up can trail, on a quiet deployment.
	idleLag = 30 * time.Second
)

func (c *Control) checkMongoDB(ctx context.Context, f *findings, l store.Listener, status Status) {
	connection, err := c.Store.Connections.Get(ctx, l.Spec.Connection)
	if f.failed("connection", err) {
		return
	}
	// The services have an environment of their own. If theirs lacks a variable too, the listener's state says so.
	if _, err := secret.Expand(connection.Value.URI); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; ")
		f.add(SeverityWarning, "connection", "set it here too, or run the check where the services run", "MongoDB was not checked: %s here", cause)
		return
	}
	config, mongo, err := c.Source(ctx, l)
	if f.failed("connection", err) {
		return
	}
	defer mongo.Close()
	survey, err := mongo.Survey(ctx, config.Selection)
	if f.failed("privileges", err) {
		return
	}
	stored, err := c.Store.Cursors.Get(ctx, l.Key())
	if f.failed("state", err) || f.failed("connection", mongo.Verify(ctx, stored.Value.Cluster, survey, l.Spec.Name)) {
		return
	}
	if set := stored.Value.Cluster.SetName; set != "" {
		f.add(SeverityOK, "connection", "", "%s is the replica set %s", mongo, set)
	} else {
		f.add(SeverityOK, "connection", "", "%s is a sharded cluster", mongo)
	}

	streams, err := mongo.Try(ctx, config.Selection, source.Query{})
	streams.Close(ctx)
	if f.failed("privileges", err) {
		return
	}
	f.add(SeverityOK, "privileges", "", "may watch %s", config.Selection)
	checkCollections(f, config, survey, status)
	if config.Snapshot.Mode != listener.InitialOnly {
		checkHistory(ctx, f, mongo, config, stored.Value.Oldest())
	}
}

func checkCollections(f *findings, config *listener.Config, survey []source.Collection, status Status) {
	problems, notes := inspectCollections(config, survey)
	for _, p := range problems {
		f.add(SeverityError, "collections", p.Fix, "%s", p.Message)
	}
	imagesOn := true
	for _, p := range notes {
		if p.Key == "collections" {
			f.add(SeverityNote, "collections", p.Fix, "%s", p.Message)
		} else {
			imagesOn = false
			f.add(SeverityWarning, "pre-images", "run `"+strings.TrimPrefix(p.Fix, "run ")+"`", "%s", p.Message)
		}
	}
	for _, p := range config.Notes {
		if p.Key == "fields" {
			f.add(SeverityNote, "fields", p.Fix, "%s", p.Message)
		}
	}
	switch {
	case wantsImages(config) == "" || !imagesOn:
	case status.MissingImages > 0:
		f.add(SeverityWarning, "pre-images", "if they were on at the time, raise the cluster parameter changeStreamOptions.preAndPostImages.expireAfterSeconds",
			"%s had no stored image", english.Plural(int(status.MissingImages), "event", ""))
	default:
		f.add(SeverityOK, "pre-images", "", "no captured collection has them off")
	}
}

// checkHistory opens a stream at the cursor, which needs no privilege beyond the listener's, and then measures what
// is left where it may.
func checkHistory(ctx context.Context, f *findings, mongo *source.Deployment, config *listener.Config, at cursor.Token) {
	remembered, err := mongo.Remembers(ctx, config.Selection, at)
	if f.failed("oplog", err) {
		return
	} else if !remembered {
		fix := fmt.Sprintf("go on from now with `mongocdc cursor reset %s`, or set snapshot.mode: when_needed to reload the collections", config.Name)
		if config.Snapshot.Mode.RecoversLostHistory() {
			fix = "once it runs, the listener announces the gap and takes a new snapshot; enlarge the oplog for next time"
		}
		f.add(SeverityError, "oplog", fix, "history lost: the oplog no longer reaches back to the cursor (%s)", at.Time().Format(time.RFC3339))
		return
	}
	if oplog, err := mongo.Oplog(ctx); !f.failed("oplog", err) {
		checkOplog(f, oplog, at.Time())
	}
}

func checkOplog(f *findings, oplog source.Oplog, at time.Time) {
	if oplog.Oldest.IsZero() {
		f.add(SeverityNote, "oplog", "on a replica set, give the MongoDB user the role clusterMonitor; on a sharded cluster, watch each shard's oplog",
			"it holds the cursor, but its window cannot be seen, so nothing warns before the cursor falls off")
		return
	}
	window, behind := oplog.Window(), max(oplog.Newest.Sub(at), 0)
	enlarge := "enlarge the oplog"
	if oplog.MaxBytes > 0 {
		const smallest = 990 // megabytes, by MongoDB's rule
		size := max(oplog.MaxBytes/(1<<20)*max(2, 2*float64(shortWindow)/float64(window)), smallest)
		enlarge += fmt.Sprintf(" on each member with `db.adminCommand({replSetResizeOplog: 1, size: Double(%.0f)})`", min(size, 10*max(oplog.MaxBytes/(1<<20), smallest)))
	}
	switch warning := oplogWarning(behind, window-behind); {
	case warning != "":
		f.add(SeverityWarning, "oplog", "get the listener going or add readers, or "+enlarge, "%s", warning)
	// A young oplog's rate says little.
	case window < shortWindow && oplog.Bytes >= oplog.MaxBytes/2:
		f.add(SeverityWarning, "oplog", enlarge, "it holds only about %s of changes, so a longer stop loses history", timeSpan(window))
	default:
		f.add(SeverityOK, "oplog", "", "it has room for about %s of changes, and the cursor is %s behind", timeSpan(window), timeSpan(behind))
	}
}

// oplogWarning is given once a cursor is halfway to falling off the oplog.
func oplogWarning(behind, headroom time.Duration) string {
	if behind < idleLag || headroom > behind {
		return ""
	}
	return fmt.Sprintf("the cursor is %s behind, and falls off the oplog in about %s unless it moves", timeSpan(behind), timeSpan(max(headroom, 0)))
}

func timeSpan(d time.Duration) string {
	const day = 24 * time.Hour
	if d < time.Second {
		return "0 seconds"
	} else if d >= day {
		return english.Plural(int(d/day), "day", "")
	}
	return strings.TrimSpace(humanize.RelTime(time.Time{}, time.Time{}.Add(d), "", ""))
}
