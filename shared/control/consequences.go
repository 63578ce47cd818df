package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// maxListed is how many names a sentence holds.
const maxListed = 5

// foresee decides which snapshot a plan makes due, and says what else follows. It returns an error only if NATS fails.
func (p *planner) foresee(ctx context.Context, mongo *source.Deployment, plan *ListenerPlan) error {
	say := func(format string, args ...any) {
		plan.Consequences = append(plan.Consequences, fmt.Sprintf(format, args...))
	}
	config := plan.config
	if plan.Action == Create {
		switch {
		case config.Start != nil && config.Snapshot.Mode == listener.InitialOnly:
			say("finishes at once: startAt counts as a cursor, so initial_only takes no snapshot")
		case config.Start != nil:
			say("starts at %s, without a snapshot", startToken(*config.Start).Time().Format(time.RFC3339))
		case config.Snapshot.Mode.SnapshotsFirst():
			say("%s", forecast(ctx, mongo, snapshotted(config, plan.Collections), "snapshotted first"))
		default:
			say("starts now; documents that exist already are not sent (snapshot.mode: no_data)")
		}
		say("%s", destination(config))
		return nil
	}

	stored, err := p.Store.Cursors.Get(ctx, plan.stored.Value.Key())
	if err != nil {
		return err
	}
	if err := source.Foreign(stored.Value.Cluster, plan.cluster, plan.Name); err != nil {
		say("it will stop: %s", err)
	} else {
		say("keeps its cursor")
	}
	old, err := plan.stored.Value.Compile()
	if err != nil {
		old = config // nothing can be said of a listener that this release would not take
	}
	catalog, err := store.IgnoreNotFound(p.Store.Catalogs.Get(ctx, plan.stored.Value.Key()))
	if err != nil {
		return err
	}
	captured := slices.Clone(store.CatalogOf(old, catalog.Value).Collections)
	if removed := slices.DeleteFunc(captured, config.Selection.Includes); len(removed) > 0 {
		say("no longer captures %s", listed(removed))
	}
	added := Added(old, config, plan.Collections)
	if plan.next.Backfill = BackfillAfterEdit(old, config, added); plan.next.Backfill == nil {
		if len(added) > 0 {
			say("%s: new changes only, no history; `mongocdc snapshot %s` loads that", listed(added), plan.Name)
		}
	} else if plan.next.Backfill.Namespaces == nil {
		say("%s", forecast(ctx, mongo, snapshotted(config, plan.Collections), "backfilled"))
	} else {
		say("%s", forecast(ctx, mongo, plan.next.Backfill.Namespaces, "backfilled"))
	}
	if mode := config.Snapshot.Mode; mode != old.Snapshot.Mode && mode == listener.InitialOnly {
		say("stops reading changes, and takes no snapshot now that there is a cursor; `mongocdc snapshot %s` takes one", plan.Name)
	} else if mode != old.Snapshot.Mode && mode == listener.WhenNeeded {
		say("the new mode snapshots everything only if the cursor is off the oplog; `mongocdc snapshot %s` does it now", plan.Name)
	}
	if plan.next.Backfill == nil && (old.Where != config.Where || old.Pipeline != config.Pipeline) {
		say("the new filter applies to changes from here on; `mongocdc snapshot %s` brings a copy in line with it", plan.Name)
	}
	if config.Start != nil && old.StartAt != config.StartAt {
		say("startAt has no effect now that there is a cursor; `mongocdc cursor reset %s --at` moves it", plan.Name)
	}
	if old.Output != config.Output {
		say("%s", destination(config))
	}
	for _, name := range removedSubscribers(old.Listener, config.Listener) {
		say("the subscriber %s is removed, and loses its place", name)
	}
	return nil
}

// Added are the collections that an edit brings in. existing are those that the new selection comes to.
func Added(old, next *listener.Config, existing []namespace.Name) []namespace.Name {
	if named, ok := next.Selection.Named(); ok {
		existing = named // one may be created and filled before the edit takes effect
	}
	return slices.DeleteFunc(slices.Clone(existing), old.Selection.Includes)
}

// BackfillAfterEdit is the snapshot that an edit makes due, or nil.
func BackfillAfterEdit(old, next *listener.Config, added []namespace.Name) *cursor.Request {
	mode := next.Snapshot.Mode
	if mode == listener.Always || mode == listener.Initial && old.Snapshot.Mode != listener.Initial {
		return &cursor.Request{Reason: cursor.ReasonMode}
	}
	added = snapshotted(next, added)
	if len(added) > 0 && next.Snapshot.NewCollections && (mode == listener.WhenNeeded || mode == listener.Initial) {
		if !fitsCursor(added) {
			added = nil // all collections take no room
		}
		return &cursor.Request{Namespaces: added, Reason: cursor.ReasonAdded}
	}
	return nil
}

func snapshotted(config *listener.Config, names []namespace.Name) []namespace.Name {
	return slices.DeleteFunc(slices.Clone(names), func(ns namespace.Name) bool { return !config.Snapshot.Includes(ns) })
}

// forecast says, for instance, "shop.products will be backfilled: about 2.1 M documents".
func forecast(ctx context.Context, mongo *source.Deployment, names []namespace.Name, how string) string {
	if len(names) == 0 {
		return "nothing exists yet to be " + how
	}
	var documents uint64
	for _, ns := range names {
		count, err := mongo.Estimate(ctx, ns)
		if err != nil {
			return fmt.Sprintf("%s will be %s", listed(names), how)
		}
		documents += count
	}
	return fmt.Sprintf("%s will be %s: about %s %s", listed(names), how, roughly(documents), english.PluralWord(int(documents), "document", ""))
}

func roughly(n uint64) string {
	if n < 1_000_000 {
		return humanize.Comma(int64(n))
	}
	return humanize.SIWithDigits(float64(n), 1, "")
}

func listed(names []namespace.Name) string { return namespace.List(names, maxListed) }

func destination(config *listener.Config) string {
	if config.Output == listener.OutputEvents {
		return fmt.Sprintf("publishes each change on %s.<database>.<collection>", config.Envelope.Topics.Prefix)
	}
	return fmt.Sprintf("publishes on %s: a page at %d events, or %s after its first", page.Subject(config.Name), config.PageSize, config.MaxWaitTime)
}
