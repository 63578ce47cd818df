package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
)

// examine checks a new or changed listener against its MongoDB, and works out what follows from it.
// It returns an error only if NATS fails.
func (p *planner) examine(ctx context.Context, plan *ListenerPlan) (err error) {
	name := plan.Name
	if plan.next.Database, err = source.DatabaseOf(plan.connection); err != nil {
		p.connect(ctx, plan.connection, listener.Driver{}) // reports it, once
		return nil
	}
	if plan.config, err = plan.next.Compile(); p.report(name, "", err) {
		return nil
	}
	mongo := p.connect(ctx, plan.connection, plan.config.Driver)
	if mongo == nil {
		return nil
	}
	survey, err := mongo.Survey(ctx, plan.config.Selection)
	if p.report(name, "collections", err) {
		return nil
	}
	if plan.cluster, err = mongo.Identify(ctx, survey); p.report(name, "connection", err) {
		return nil
	}
	plan.Captures, plan.Collections = plan.config.Selection.String(), source.Captured(survey, plan.config.Selection)

	problems, notes := inspectCollections(plan.config, survey)
	problems = append(problems, shadowed(ctx, mongo, plan.config, survey)...)
	plan.Notes = p.located(append(slices.Clone(plan.config.Notes), notes...))
	if len(problems) > 0 {
		p.report(name, "", problems)
		return nil
	}
	p.tryQueries(ctx, mongo, plan)
	if plan.config.Output == listener.OutputEvents {
		if err := p.Store.Conn.CheckSubjects(ctx, name, plan.config.Envelope.Topics.Subjects()); err != nil {
			p.report(name, "properties.topic.prefix", fmt.Errorf("%w; choose another topic.prefix, or delete that stream", err))
		}
	}
	return p.foresee(ctx, mongo, plan)
}

// tryQueries has MongoDB itself accept the listener's stream, pipeline, filters and starting point.
func (p *planner) tryQueries(ctx context.Context, mongo *source.Deployment, plan *ListenerPlan) {
	config := plan.config
	streams, err := mongo.Try(ctx, config.Selection, source.Query{Stages: config.Stages.ForStream()})
	streams.Close(ctx)
	if source.IsRejection(err) && len(config.Stages) > 0 {
		p.report(plan.Name, "pipeline", fmt.Errorf("MongoDB refuses it (%s); correct that stage", source.Complaint(err)))
	} else if p.report(plan.Name, "collections", err) {
		return
	}

	database := mongo.Database
	if databases, _ := config.Selection.Databases(); len(databases) > 0 {
		database = databases[0]
	}
	try := func(key string, filter bson.Raw) {
		if filter != nil {
			p.report(plan.Name, key, tryFilter(ctx, mongo, cmp.Or(database, "admin"), filter))
		}
	}
	try("where", config.Filter)
	for ns, filter := range config.Snapshot.Overrides {
		try("properties.snapshot.collection.filter.overrides."+string(ns), filter)
	}
	if config.Start != nil && plan.Action == Create {
		p.report(plan.Name, "startAt", tryStart(ctx, mongo, config.Selection, startToken(*config.Start)))
	}
}

func tryFilter(ctx context.Context, mongo *source.Deployment, database string, filter bson.Raw) error {
	_, err := mongo.Evaluate(ctx, source.Matching(source.Collection{NS: namespace.Join(database, "")}, filter), nil)
	if source.IsRejection(err) {
		return fault.Refuse("MongoDB refuses the filter (%s); write it as you would for find", source.Complaint(err))
	}
	return err
}

// tryStart fails if the oplog does not hold a starting point.
func tryStart(ctx context.Context, mongo *source.Deployment, selection listener.Selection, start cursor.Token) error {
	when := start.Time().Format(time.RFC3339)
	// A minute allows for clocks that differ.
	if time.Until(start.Time()) > time.Minute {
		return fault.Refuse("%s is in the future, and changes until then would be missed; give a time that has passed, with its zone", when)
	}
	if remembered, err := mongo.Remembers(ctx, selection, start); remembered || err != nil {
		return err
	}
	return fault.Refuse("the oplog no longer reaches back to %s; give a later time, or none and take a snapshot", when)
}

func startToken(start listener.Start) cursor.Token {
	if start.Token != "" {
		return cursor.Token(cursor.Clip(start.Token))
	}
	return cursor.Before(start.Time)
}
