package reader

import (
	"context"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	catalogInterval = 3 * time.Second
	// surveyInterval is for what changes slowly, and for a catalog that only people read.
	surveyInterval = 15 * time.Second
	// identityInterval is for a cluster's hosts and collections, which one check need only overlap with the next.
	identityInterval = 2 * time.Minute
)

// keepUp is the lead's work: it keeps the listener's catalog, its cluster's identity and the oplog's start up to
// date. It goes on while the listener is paused, which is when the oplog's start matters most.
func (r reader) keepUp(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return pace.Every(ctx, surveyInterval, func() error { return r.measureOplog(ctx) }) })
	group.Go(func() error { return pace.Every(ctx, identityInterval, func() error { return r.refreshIdentity(ctx) }) })
	if _, named := r.Config.Selection.Named(); !named {
		group.Go(func() error { return r.keepCatalog(ctx) })
	}
	return group.Wait()
}

func (r reader) keepCatalog(ctx context.Context) error {
	catalog, interval := r.Catalog, surveyInterval
	if r.Share.Slots != cursor.AllSlots && r.Reading() {
		interval = catalogInterval
	}
	return pace.Every(ctx, interval, func() error {
		survey, err := r.mongo.Survey(ctx, r.Config.Selection)
		if err != nil {
			return err
		}
		now := store.NewCatalog(source.Captured(survey, r.Config.Selection))
		if reflect.DeepEqual(now, catalog) {
			return nil
		}
		catalog = now
		return r.Store.Catalogs.Put(ctx, r.Key(), now)
	})
}

func (r reader) measureOplog(ctx context.Context) error {
	oplog, err := r.mongo.Oplog(ctx)
	if err == nil {
		r.Update(func(report *store.Report) { report.OplogStart = oplog.Horizon() })
	}
	return err
}

// refreshIdentity lets the stored identity follow a deployment whose hosts and collections change one by one.
func (r reader) refreshIdentity(ctx context.Context) error {
	survey, err := r.mongo.Survey(ctx, r.Config.Selection)
	if err != nil {
		return err
	}
	cluster, err := r.mongo.Identify(ctx, survey)
	if err != nil {
		return err
	}
	_, err = r.Store.Cursors.Change(ctx, r.Key(), func(c *cursor.Cursor) error {
		if !c.Cluster.Same(cluster) || reflect.DeepEqual(c.Cluster, cluster) {
			return store.ErrUnchanged
		}
		c.Cluster = cluster
		return nil
	})
	return err
}
