package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// envelopeNames maps paths in a delivered record to the same thing in the change event. The first that fits counts.
var envelopeNames = [][2]string{
	{"after", afterImage}, {"before", beforeImage}, {"op", operationType}, {"ts_ms", "wallTime"},
	{"source.db", "ns.db"}, {"source.collection", "ns.coll"}, {"source.ts_ms", "clusterTime"},
	{"updatedFields", delta + ".updatedFields"}, {"removedFields", delta + ".removedFields"},
	{"truncatedArrays", delta + ".truncatedArrays"},
}

// parts lists what is inside the fields whose shape is fixed.
var parts = map[string][]string{
	"ns":  {"coll", "db"},
	delta: {"updatedFields", "removedFields", "truncatedArrays", "disambiguatedPaths"},
}

// checkReads looks at the paths that a stage filters on or computes from.
func (c *checker) checkReads(s stage) {
	consequence := "it is always missing"
	if s.kind == matching {
		consequence = "a condition on its value can never match"
	}
	for _, path := range s.paths() {
		c.checkPath(path, consequence)
		switch name := root(path); {
		case c.opaque || c.made[name]:
		case name == beforeImage && !c.capture.Before:
			c.note(fmt.Sprintf("this capture.mode gives no %s, so %s", name, consequence),
				"set capture.mode to change_streams_update_full_with_pre_image")
		case name == afterImage && !c.capture.After && c.wantsUpdates:
			c.note(fmt.Sprintf("this capture.mode gives updates no %s, so for them %s", name, consequence),
				"set capture.mode to change_streams_update_full, or change_streams_update_full_with_pre_image")
		}
	}
}

// checkPath points out a path that no event has.
func (c *checker) checkPath(path, consequence string) {
	name, rest, _ := strings.Cut(path, ".")
	if path == wholeEvent || c.opaque || c.made[name] || c.notes == maxFindings {
		return
	}
	cause := fmt.Sprintf("stages see the change event, which has no %.80s, so %s", path, consequence)
	if slices.Contains(eventFields, name) {
		if known := parts[name]; known != nil && rest != "" && !slices.Contains(known, root(rest)) {
			c.note(cause, fmt.Sprintf("%s holds %s", name, strings.Join(known, ", ")))
		}
		return
	}
	for _, names := range envelopeNames {
		if inner, ok := strings.CutPrefix(path+".", names[0]+"."); ok {
			c.note(fmt.Sprintf("%s is a name in Debezium's envelope: %s", names[0], cause),
				fmt.Sprintf("write %.100q", strings.TrimSuffix(names[1]+"."+inner, ".")))
			return
		}
	}
	meant := afterImage + "." + path
	// Short names such as "id" are near to too many things.
	if nearest, ok := suggest.Nearest(name, eventFields); ok && len(name) > len("lsid") {
		meant = nearest + path[len(name):]
	}
	c.note(cause, fmt.Sprintf("write %.100q", meant))
}
