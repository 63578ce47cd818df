package snapshotter

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
)

const (
	rangeDocuments  = 10_000
	maxRanges       = 48
	samplesPerRange = 16
	// maxBound keeps a plan small. Any key can be read; a long one is just not split at.
	maxBound = 1 << 10
)

// plan returns the job's stored plan. The first replica to write one decides it for all.
func (s *snapshotter) plan(ctx context.Context, survey []source.Collection, position cursor.Token) (*frame.Plan, error) {
	topic := bus.PlanTopic(s.job.ID)
	if entry, err := s.rows.Last(ctx, topic); err != nil {
		return nil, err
	} else if entry.Data != nil {
		header, _, err := frame.Open[frame.Rows](entry.Data)
		return header.Plan, err
	}
	if !s.first() && s.Config.Snapshot.Mode.RecoversLostHistory() {
		// Once a reader finds the history lost, it calls this job off for a snapshot of everything.
		if remembered, err := s.mongo.Remembers(ctx, s.Config.Selection, position); !remembered {
			return nil, cmp.Or(err, cursor.ErrSuperseded)
		}
	}
	existing := source.Captured(survey, s.Config.Selection)
	plan := scope(s.Config, s.job.Request, existing)
	// A backfill cannot speak for a collection that is created or added between its plan and its first hold.
	plan.All = plan.All && s.first()
	for _, ns := range plan.Namespaces {
		// A backfill's fromSeq is taken later, at its first hold. By then the collection may exist, with changes delivered.
		if _, exists := slices.BinarySearch(existing, ns); exists || !s.first() {
			if err := s.split(ctx, plan, ns); err != nil {
				return nil, err
			}
		}
	}
	if plan.Ranges == nil {
		plan.Ranges = []frame.Range{{}}
	}
	_, err := bus.AppendHeader(ctx, s.rows, topic, bus.AfterSubject(0), frame.Rows{Place: frame.Place{Job: s.job.ID}, Plan: plan})
	return plan, err
}

// scope starts a plan with the collections that the job covers. One that is named but does not exist is covered too,
// so that a copy learns that it is empty.
func scope(config *listener.Config, job cursor.Request, existing []namespace.Name) *frame.Plan {
	plan := &frame.Plan{Reason: job.Reason, Partial: job.Filter != "", All: job.Namespaces == nil}
	candidates := job.Namespaces
	if named, ok := config.Selection.Named(); plan.All && ok {
		candidates = named
	} else if plan.All {
		candidates = existing
	}
	for _, ns := range candidates {
		if config.Selection.Includes(ns) && (job.Namespaces != nil || config.Snapshot.Includes(ns)) {
			plan.Namespaces = append(plan.Namespaces, ns)
			plan.Partial = plan.Partial || config.Snapshot.Overrides[ns] != nil
		}
	}
	plan.All = plan.All && len(plan.Namespaces) == len(candidates)
	return plan
}

// split adds a collection's ranges to a plan.
func (s *snapshotter) split(ctx context.Context, plan *frame.Plan, ns namespace.Name) error {
	documents, err := s.mongo.Estimate(ctx, ns)
	if err != nil {
		return err
	}
	var sample []bson.Raw
	parts := int(min(documents/rangeDocuments, maxRanges))
	if parts > 1 {
		// MongoDB may refuse a sample, of a collection that has just shrunk for one. One range is slower, and as right.
		if sample, err = s.mongo.Sample(ctx, ns, parts*samplesPerRange); err != nil && !source.IsRejection(err) {
			return err
		}
	}
	plan.Documents += documents
	plan.Ranges = append(plan.Ranges, ranges(ns, sample)...)
	return nil
}

// ranges cuts a collection at evenly spaced keys of a sample, which is distinct and in index order.
func ranges(ns namespace.Name, sample []bson.Raw) []frame.Range {
	all := []frame.Range{{NS: ns}}
	for i := samplesPerRange; i < len(sample); i += samplesPerRange {
		if key := sample[i]; len(key) <= maxBound && !isMaxKey(key) {
			all[len(all)-1].Max = key
			all = append(all, frame.Range{NS: ns, Min: key})
		}
	}
	return all
}
