package reader

import (
	"context"
	"reflect"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	catalogInterval = 3 * time.Second
	// surveyInterval is for what changes slowly, and for a catalog that only people read.
	surveyInterval = 15 * time.Second
)

// keepWatch is the lead's work: it keeps the listener's catalog, its cluster's identity and the oplog's start up to
// date. It goes on while the listener is paused, which is when the oplog's start matters most.
func (r reader) keepWatch(ctx context.Context) error {
	catalog := r.Catalog
	var surveyed time.Time
	_, named := r.Config.Selection.Named()
	interval := surveyInterval
	if r.Share.Slots != cursor.AllSlots && r.Reading() && !named {
		interval = catalogInterval
	}
	return pace.Every(ctx, interval, func() error {
		survey, err := r.mongo.Survey(ctx, r.Config.Selection)
		if err != nil {
			return err
		}
		if now := store.NewCatalog(source.Captured(survey, r.Config.Selection)); !named && !reflect.DeepEqual(now, catalog) {
			if err := r.Store.Catalogs.Put(ctx, r.Key(), now); err != nil {
				return err
			}
			catalog = now
		}
		if time.Since(surveyed) < surveyInterval {
			return nil
		}
		surveyed = time.Now()
		oplog, err := r.mongo.Oplog(ctx)
		if err != nil {
			return err
		}
		r.Update(func(report *store.Report) { report.OplogStart = oplog.Horizon() })
		return r.refreshIdentity(ctx, survey)
	})
}

// refreshIdentity lets the stored identity follow a deployment whose hosts and collections change one by one.
func (r reader) refreshIdentity(ctx context.Context, survey []source.Collection) error {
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
