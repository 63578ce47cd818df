package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/suggest"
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

	problems, notes := InspectCollections(plan.config, survey)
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

// InspectCollections holds a listener against the collections that exist: what refuses it, and what is worth a note.
func InspectCollections(config *listener.Config, survey []source.Collection) (problems, notes listener.Problems) {
	at := func(key, fix, format string, args ...any) listener.Problem {
		return listener.Problem{Listener: config.Name, Key: key, Message: fmt.Sprintf(format, args...), Fix: fix}
	}
	named, isNamed := config.Selection.Named()
	var existing []string
	for _, c := range survey {
		existing = append(existing, string(c.NS))
		switch {
		case !config.Selection.Includes(c.NS):
		case !c.Watchable() && isNamed:
			problems = append(problems, at("collections", "list ordinary collections instead", "%s is a %s, which has no change stream", c.NS, kindOf(c)))
		case !c.Watchable():
			notes = append(notes, at("collections", "", "%s is left out: it is a %s, which has no change stream", c.NS, kindOf(c)))
		case c.LacksImages && wantsImages(config) != "":
			notes = append(notes, at("properties.capture.mode", "run "+imagesCommand("collMod", c.NS),
				"pre-images are off for %s, so %s", c.NS, wantsImages(config)))
		}
	}
	for _, ns := range named {
		if _, exists := slices.BinarySearch(existing, string(ns)); exists {
			continue
		}
		note := at("collections", "", "%s does not exist yet, and is captured once it does", ns)
		if nearest, ok := suggest.Nearest(string(ns), existing); ok && !slices.Contains(named, namespace.Name(nearest)) {
			note.Fix = "or did you mean " + nearest + "?"
		} else if wantsImages(config) != "" {
			note.Fix = "create it with pre-images on: " + imagesCommand("create", ns)
		}
		notes = append(notes, note)
	}
	return problems, notes
}

func kindOf(c source.Collection) string {
	if c.Type == "timeseries" {
		return "time-series collection"
	}
	return c.Type
}

// wantsImages says what goes without stored images, or is empty if the listener uses none.
func wantsImages(config *listener.Config) string {
	var missing []string
	if config.Capture.Before {
		missing = append(missing, "`before`")
	}
	if config.Capture.After && config.Capture.PostImage {
		missing = append(missing, "`after` on updates")
	}
	if missing == nil {
		return ""
	}
	return strings.Join(missing, " and ") + " will be null"
}

func imagesCommand(command string, ns namespace.Name) string {
	return fmt.Sprintf("db.getSiblingDB(%q).runCommand({%s: %q, changeStreamPreAndPostImages: {enabled: true}})", ns.Database(), command, ns.Collection())
}

// shadowed refuses an entry such as fs.files, which reads as a database and a collection, when what exists is a
// collection of that whole name in the connection's database.
func shadowed(ctx context.Context, mongo *source.Deployment, config *listener.Config, survey []source.Collection) (problems listener.Problems) {
	for _, entry := range config.Collections {
		exists := slices.ContainsFunc(survey, func(c source.Collection) bool { return string(c.NS) == entry })
		if exists || mongo.Database == "" || !strings.Contains(entry, ".") {
			continue
		}
		// An error only means that there is no such collection for this user.
		if meant, _ := mongo.Describe(ctx, namespace.Join(mongo.Database, entry)); meant.Type != "" {
			ns := namespace.Name(entry)
			problems = append(problems, listener.Problem{
				Listener: config.Name, Key: "collections", Fix: "write " + string(meant.NS),
				Message: fmt.Sprintf("%q names the collection %s in the database %s, but what exists is %s", entry, ns.Collection(), ns.Database(), meant.NS),
			})
		}
	}
	return problems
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
		return refuse("MongoDB refuses the filter (%s); write it as you would for find", source.Complaint(err))
	}
	return err
}

// tryStart fails if the oplog does not hold a starting point.
func tryStart(ctx context.Context, mongo *source.Deployment, selection listener.Selection, start cursor.Token) error {
	when := start.Time().Format(time.RFC3339)
	// A minute allows for clocks that differ.
	if time.Until(start.Time()) > time.Minute {
		return refuse("%s is in the future, and changes until then would be missed; give a time that has passed, with its zone", when)
	}
	if remembered, err := mongo.Remembers(ctx, selection, start); remembered || err != nil {
		return err
	}
	return refuse("the oplog no longer reaches back to %s; give a later time, or none and take a snapshot", when)
}

func startToken(start listener.Start) cursor.Token {
	if start.Token != "" {
		return cursor.Token(cursor.Clip(start.Token))
	}
	return cursor.Before(start.Time)
}
