package source

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
)

// Oplog is how much history a replica set holds. It is zero where that cannot be seen: without the clusterMonitor
// role, and through mongos.
type Oplog struct {
	Oldest, Newest  time.Time
	Bytes, MaxBytes float64
}

// Window is how long an entry stays. An oplog that has not filled up drops nothing yet, so its window is what it
// would hold at the rate so far.
func (o Oplog) Window() time.Duration {
	const longest = 365 * 24 * time.Hour
	span := float64(max(o.Newest.Sub(o.Oldest), time.Second))
	return time.Duration(min(span*max(o.MaxBytes/max(o.Bytes, 1), 1), float64(longest)))
}

// Horizon is the time of the entries that are about to go, or would be if the oplog had always been filling as now.
func (o Oplog) Horizon() time.Time {
	if o.Oldest.IsZero() {
		return time.Time{}
	}
	return o.Newest.Add(-o.Window())
}

// Oplog measures the primary's oplog. Listeners that ask at the same time share one measurement.
func (d *Deployment) Oplog(ctx context.Context) (Oplog, error) {
	select {
	case result := <-d.measuring.DoChan("", func() (any, error) { return d.measureOplog(context.WithoutCancel(ctx)) }):
		return result.Val.(Oplog), result.Err
	case <-ctx.Done():
		return Oplog{}, context.Cause(ctx)
	}
}

func (d *Deployment) measureOplog(ctx context.Context) (o Oplog, err error) {
	if o.Oldest, err = d.oplogStart(ctx); err != nil || o.Oldest.IsZero() {
		return Oplog{}, err
	}
	newest, err := d.Clock(ctx)
	if err != nil {
		return Oplog{}, err
	}
	o.Newest = cursor.Before(newest).Time()

	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	var stats []struct {
		Storage struct {
			Size    float64 `bson:"size"`
			MaxSize float64 `bson:"maxSize"`
		} `bson:"storageStats"`
	}
	found, err := d.local("local.oplog.rs").Aggregate(ctx, bson.A{bson.D{{Key: "$collStats", Value: bson.D{{Key: "storageStats", Value: bson.D{}}}}}})
	if err == nil {
		err = found.All(ctx, &stats)
	}
	if len(stats) > 0 {
		o.Bytes, o.MaxBytes = stats[0].Storage.Size, stats[0].Storage.MaxSize
	}
	if IsUnauthorized(err) || IsRejection(err) {
		return o, nil // it counts as full
	}
	return o, d.explain(err, "measure the oplog")
}

// oplogStart is the time of the oplog's oldest entry. It is zero where that cannot be seen: without the
// clusterMonitor role, and through mongos.
func (d *Deployment) oplogStart(ctx context.Context) (time.Time, error) {
	var oldest struct {
		Time bson.Timestamp `bson:"ts"`
	}
	err := d.findOne(ctx, "local.oplog.rs", bson.D{}, &oldest)
	if oldest.Time.IsZero() && (err == nil || IsUnauthorized(err) || IsRejection(err)) {
		return time.Time{}, nil
	}
	return cursor.Before(oldest.Time).Time(), d.explain(err, "read the oplog's start")
}

// Remembers reports whether the oplog still reaches back to a token. Any user who can watch the selection may ask.
func (d *Deployment) Remembers(ctx context.Context, selection listener.Selection, start cursor.Token) (bool, error) {
	streams, err := d.Try(ctx, selection, Query{From: start.ClusterTime(), Await: time.Millisecond, Patience: 2 * time.Second})
	if err == nil {
		defer streams.Close(ctx)
		_, err = streams[0].Next(ctx) // the server looks at the oplog only now
	}
	switch {
	case IsHistoryLost(err):
		return false, nil
	case errors.Is(err, ErrSilent) || IsTooLarge(err): // it is reading
		return true, nil
	default:
		return err == nil, err
	}
}
