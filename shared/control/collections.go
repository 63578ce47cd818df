package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/suggest"
)

// inspectCollections holds a listener against the collections that exist: what refuses it, and what is worth a note.
func inspectCollections(config *listener.Config, survey []source.Collection) (problems, notes listener.Problems) {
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
