package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// Capture says which images a listener's updates and deletes have. Inserts and replacements always have the document.
type Capture struct{ After, Before bool }

// A Finding is a reason to refuse a pipeline or a filter, or a sign that it will not do what its author expects.
type Finding struct {
	Stage        int // counted from 1; 0 for a filter, or for the pipeline as a whole
	Refused      bool
	Message, Fix string
}

// maxFindings bounds a report, however many mistakes its text has. Refusals and notes are counted apart.
const maxFindings = 50

// A report collects findings, each once.
type report struct {
	stage    int
	findings []Finding
	notes    int
}

func (r *report) refuse(message, fix string) {
	if len(r.findings)-r.notes < maxFindings {
		r.add(Finding{r.stage, true, message, fix})
	}
}

func (r *report) note(message, fix string) {
	if r.notes < maxFindings && r.add(Finding{r.stage, false, message, fix}) {
		r.notes++
	}
}

func (r *report) add(f Finding) (isNew bool) {
	if isNew = !slices.Contains(r.findings, f); isNew {
		r.findings = append(r.findings, f)
	}
	return isNew
}

// A checker follows the event through the stages.
type checker struct {
	report
	capture  Capture
	stages   []stage
	made     map[string]bool // top-level fields that earlier stages wrote
	opaque   bool            // an earlier stage may have written any field
	lastRead map[string]int  // the last stage that reads each top-level field

	wantsUpdates, wantsDeletes bool
}

// Check returns what is wrong with the stages, and what looks wrong, in their order.
func (p Pipeline) Check(capture Capture) []Finding {
	if len(p) > MaxStages {
		return []Finding{{0, true, fmt.Sprintf("the pipeline has %d stages, and the limit is %d", len(p), MaxStages), "merge stages of the same kind"}}
	}
	c := checker{capture: capture, stages: p.stages(), made: map[string]bool{}, lastRead: map[string]int{}}
	c.wantsUpdates, c.wantsDeletes = c.wants("update"), c.wants("delete")
	for i, s := range c.stages {
		for _, path := range s.paths() {
			c.lastRead[root(path)] = i + 1
		}
	}
	for i, s := range c.stages {
		c.stage = i + 1
		c.checkReads(s)
		switch s.kind {
		case unusable:
			c.refuseStage(s)
		case matching:
			c.checkMatch(s.body)
			c.checkDeletes(s.body)
		case setting, excluding, including:
			c.checkFields(s)
		case replacing:
			c.checkReplacement(s)
		case splitting:
			c.note(s.name+" is left out, because large events are split and joined again without it", "remove the stage")
		case redacting:
		}
	}
	return c.findings
}

// samples shows each stage that a change stream allows.
var samples = map[string]string{
	"$match":       `{"fullDocument.status": "paid"}`,
	"$project":     `{"fullDocument.total": 1}`,
	"$set":         `{"fullDocument.source": "shop"}`,
	"$addFields":   `{"fullDocument.source": "shop"}`,
	"$unset":       `["fullDocument.card"]`,
	"$replaceRoot": `{newRoot: {fullDocument: "$fullDocument.order"}}`,
	"$replaceWith": `{fullDocument: "$fullDocument.order"}`,
	"$redact":      `{$cond: ["$private", "$$PRUNE", "$$DESCEND"]}`,
}

func (c *checker) refuseStage(s stage) {
	allowed := slices.Sorted(maps.Keys(samples))
	nearest, isNear := suggest.Nearest(s.name, allowed)
	switch {
	case s.hasLongPath():
		c.refuse(fmt.Sprintf("%s has a path of more than %d bytes", s.name, MaxPath), "check its quotes and braces")
	case s.name == "$project" && len(s.fields) > 0:
		c.refuse("$project both includes and excludes fields", "include them in one stage, and exclude them in another")
	case samples[s.name] != "":
		c.refuse(s.name+" is not well formed", fmt.Sprintf("write it like {%s: %s}", s.name, samples[s.name]))
	case s.name == "":
		c.refuse("a stage must have exactly one key, its name", "give each stage its own braces, and put conditions inside {$match: {…}}")
	case s.name == "$changeStream":
		c.refuse("the listener opens the change stream itself", "remove the stage, and choose images with capture.mode")
	case isNear:
		c.refuse(fmt.Sprintf("%s is not a stage that change streams allow", s.name), "did you mean "+nearest+"?")
	case !strings.HasPrefix(s.name, "$"):
		c.refuse(fmt.Sprintf("%.80q is not a stage", s.name), "put conditions inside {$match: {…}}")
	default:
		c.refuse(fmt.Sprintf("%.80s is not a stage that change streams allow", s.name), "use only "+strings.Join(allowed, ", "))
	}
}

// checkFields looks at the paths that a stage sets, excludes or includes.
func (c *checker) checkFields(s stage) {
	for _, f := range s.fields {
		name := root(f.path)
		_, isFlag := flag(f.value)
		writes := s.kind == setting || !isFlag
		switch {
		case slices.Contains(identity, name):
			c.checkIdentity(s, f, writes)
		case !writes:
			c.checkPath(f.path, s.name+" does nothing with it")
		case !slices.Contains(eventFields, name) && max(c.lastRead[name], c.lastRead[wholeEvent]) <= c.stage:
			c.note(fmt.Sprintf("%.80s is set beside the document, where it is not delivered", f.path), fmt.Sprintf("write %.100q", afterImage+"."+f.path))
		}
	}
	for _, f := range s.fields {
		if _, isFlag := flag(f.value); s.kind == setting || !isFlag {
			c.made[root(f.path)] = true
		}
	}
}

func (c *checker) checkIdentity(s stage, f field, writes bool) {
	switch {
	case s.preserves(f):
	case writes:
		c.refuse(fmt.Sprintf("%s changes %.80s, which identifies the event", s.name, f.path), "set a field inside fullDocument instead")
	case slices.Contains(essential, root(f.path)):
		c.refuse(fmt.Sprintf("%s removes %.80s, which identifies the event", s.name, f.path), "leave it in the pipeline, and choose what is delivered with fields")
	default:
		c.note(fmt.Sprintf("%.80s is kept all the same, because it identifies the event", f.path), "choose what is delivered with fields")
	}
}

func (c *checker) checkReplacement(s stage) {
	c.opaque = true
	if !c.keepsEvent(s, s.body) {
		c.refuse(s.name+" puts something else in place of the event, which loses its operation, key and position",
			"remove the stage, since fields: after delivers the document alone; to reshape it, use {$set: {fullDocument: …}}")
	}
}

// keepsEvent reports whether an expression builds its result from the event, or in the event's shape. On the way it
// refuses what overwrites the identity.
func (c *checker) keepsEvent(s stage, expression bson.RawValue) (keeps bool) {
	if path, ok := reference(expression); ok {
		return path == wholeEvent
	}
	for _, f := range fieldsOf(expression) {
		switch f.path {
		case "$mergeObjects":
			for _, part := range itemsOrSelf(f.value) {
				path, _ := reference(part) // a whole document brings its own _id
				keeps = c.keepsEvent(s, part) || keeps && path != afterImage && path != beforeImage
			}
		case "$setField", "$unsetField":
			if name, _ := lookup(f.value, "field").StringValueOK(); slices.Contains(identity, name) {
				c.checkIdentity(s, field{name, lookup(f.value, "value")}, f.path == "$setField")
			}
			keeps = c.keepsEvent(s, lookup(f.value, "input"))
		case "$cond":
			outcomes := []bson.RawValue{lookup(f.value, "then"), lookup(f.value, "else")}
			if operands := itemsOrSelf(f.value); len(operands) == 3 {
				outcomes = operands[1:]
			}
			keeps = c.keepsEvent(s, outcomes[0]) && c.keepsEvent(s, outcomes[1])
		default:
			if slices.Contains(identity, f.path) {
				c.checkIdentity(s, f, true)
			}
			keeps = keeps || slices.Contains(content, f.path) ||
				f.isOperator() && slices.Contains(expressionPaths(nil, f.value), wholeEvent)
		}
	}
	return keeps
}
