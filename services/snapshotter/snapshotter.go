// Package snapshotter is the service that reads collections whole, in parallel _id ranges, and writes their rows to ROWS.
//
// A job is split once (plan.go). Each range is then read in short steps (scan.go), whose frames name the next key and
// are fenced on the frame before (walk.go). So any replica can go on from any range's last frame, and no row is
// written twice. Nothing is written to MongoDB.
package snapshotter

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Service is the snapshotter.
var Service = fleet.Service{Name: store.Snapshotter, Deal: deal, Work: work}

// defaultThreads is how many ranges a replica reads at once.
const defaultThreads = 3

// deal has every willing replica work on every running job. They split its ranges once it has a plan.
func deal(view fleet.View) map[string]fleet.Share {
	shares := map[string]fleet.Share{}
	for _, l := range view.Listeners {
		if job, running := l.Cursor.Running(); running && !l.Paused {
			shares[l.Key()] = fleet.Share{Job: job.ID, Peers: strings.Join(view.Willing(l), " ")}
		}
	}
	return shares
}

// snapshotter is one replica's work on one job.
type snapshotter struct {
	*fleet.Task
	mongo         *source.Deployment
	changes, rows *bus.Log
	job           cursor.Job
	marker        frame.Changes
}

// first reports whether the job is its epoch's first snapshot, for which all changes wait. Any other is a backfill.
func (s *snapshotter) first() bool { return s.job.ID == s.marker.Origin.Snapshot }

func work(ctx context.Context, task *fleet.Task) error {
	mongo, err := source.Connect(ctx, task.Connection, task.Config.Driver)
	if err != nil {
		return err
	}
	defer mongo.Close()
	s := &snapshotter{Task: task, mongo: mongo}
	plan, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	task.Working()

	hand := fleet.Hand{Members: strings.Fields(task.Share.Peers)}
	for index := range plan.Ranges {
		hand.Items = append(hand.Items, fleet.Item{Key: fmt.Sprint(task.Key(), "/", s.job.ID, "/", index), Weight: 1})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(task.Config.Snapshot.Threads, defaultThreads))
	for index, owner := range fleet.Deal(hand)[0] {
		if owner == task.Self {
			group.Go(func() error { return s.walk(ctx, plan, index) })
		}
	}
	return group.Wait()
}

// prepare checks that the job is still the one to do, here, and returns its plan.
func (s *snapshotter) prepare(ctx context.Context) (*frame.Plan, error) {
	stored, err := s.Current(ctx)
	if err != nil {
		return nil, err
	}
	if s.job, _ = stored.Running(); s.job.ID != s.Share.Job {
		return nil, cursor.ErrSuperseded
	}
	survey, err := s.mongo.Survey(ctx, s.Config.Selection)
	if err != nil {
		return nil, err
	}
	if err := s.mongo.Verify(ctx, stored.Cluster, survey, s.Spec.Name); err != nil {
		return nil, err
	}
	if s.changes, err = s.Store.Conn.Log(ctx, s.Pipe(), bus.Changes); err != nil {
		return nil, err
	}
	if s.rows, err = s.Store.Conn.Log(ctx, s.Pipe(), bus.Rows); err != nil {
		return nil, err
	}
	// The marker turns the builder to a first snapshot, even if no reader has written in this epoch.
	s.marker = frame.Marker(stored)
	if _, err := bus.AppendHeader(ctx, s.changes, bus.Frames, bus.Fence{}, s.marker); err != nil {
		return nil, err
	}
	return s.plan(ctx, survey, stored.Oldest())
}
