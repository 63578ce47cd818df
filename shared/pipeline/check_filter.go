package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// CheckFilter checks a filter on documents, such as a listener's where or a snapshot's filter.
func CheckFilter(filter bson.Raw) []Finding {
	var r report
	r.checkOperators(documentValue(filter))
	for _, path := range filterPaths(fieldsOf(documentValue(filter))) {
		if name, rest, _ := strings.Cut(path, "."); rest != "" && (name == afterImage || name == beforeImage) {
			r.note(fmt.Sprintf("this filter sees the document, not the change event, so %.80s can never match", path), fmt.Sprintf("write %.80q", rest))
		}
	}
	return r.findings
}

// unsupported holds the query operators that need an index or run code, each with what to do instead.
var unsupported = map[string]string{
	"$text":       "match the field with a regular expression",
	"$where":      "write the condition with $expr",
	"$near":       "use $geoWithin",
	"$nearSphere": "use $geoWithin",
	"$geoNear":    "use $geoWithin",
}

var topLevelOperators = []string{"$and", "$or", "$nor", "$expr", "$jsonSchema", "$comment", "$sampleRate", "$alwaysTrue", "$alwaysFalse"}

func (r *report) checkOperators(filter bson.RawValue) {
	for _, f := range conditions(nil, fieldsOf(filter)) {
		switch {
		case !f.isOperator() || unsupported[f.path] != "":
			r.refuseUnsupported(f)
		case slices.Contains(logical, f.path):
			r.refuse(f.path+" needs a list of one or more filters", fmt.Sprintf("write it like {%s: [{…}, {…}]}", f.path))
		case !slices.Contains(topLevelOperators, f.path):
			fix := "begin each condition with a field's path, without $"
			if nearest, ok := suggest.Nearest(f.path, topLevelOperators); ok {
				fix += ", or did you mean " + nearest + "?"
			}
			r.refuse(fmt.Sprintf("a condition cannot begin with %.80s", f.path), fix)
		}
	}
}

func (r *report) refuseUnsupported(f field) {
	if fix, ok := unsupported[f.path]; ok {
		r.refuse(f.path+" cannot be used on changes", fix)
		return
	}
	for _, inner := range children(f.value) {
		r.refuseUnsupported(inner)
	}
}

func (c *checker) checkMatch(filter bson.RawValue) {
	c.checkOperators(filter)
	for _, f := range conditions(nil, fieldsOf(filter)) {
		for _, value := range comparands(f.value) {
			isPlain := value.Type != bson.TypeEmbeddedDocument && value.Type != bson.TypeNull
			switch text, isText := value.StringValueOK(); {
			case f.path == operationType && isText && !slices.Contains(operations, text):
				c.note(fmt.Sprintf("no event has the operationType %.80q, so it can never match", text), operationFix(text))
			case f.path == "_id" && isPlain:
				c.note("the event's _id is its resume token, so this condition can never match", `write "documentKey._id"`)
			case f.path == "ns" && isPlain:
				c.note("the event's ns is a document, so this condition can never match", `use "ns.db" and "ns.coll"`)
			}
		}
	}
}

// comparands lists the values that a condition tests for equality or inequality.
func comparands(condition bson.RawValue) (values []bson.RawValue) {
	operators := fieldsOf(condition)
	if len(operators) == 0 {
		return []bson.RawValue{condition}
	}
	for _, f := range operators {
		switch f.path {
		case "$eq", "$ne", "$in", "$nin":
			values = append(values, itemsOrSelf(f.value)...)
		case "$not":
			values = append(values, comparands(f.value)...)
		}
	}
	return values
}

var debeziumOperations = map[string]string{"c": "insert", "u": "update", "d": "delete"}

func operationFix(text string) string {
	meant, ok := debeziumOperations[text]
	if !ok {
		meant, ok = suggest.Nearest(text, operations)
	}
	if !ok {
		return "use insert, update, replace or delete"
	}
	return fmt.Sprintf("write %q", meant)
}

// wants is false if some $match turns an operation away by its name, which its author can be taken to intend.
func (c *checker) wants(operation string) bool {
	return !slices.ContainsFunc(c.stages, func(s stage) bool {
		return s.kind == matching && sketch{operation: operation}.matches(s.body) == never
	})
}

func (c *checker) checkDeletes(filter bson.RawValue) {
	lacks := slices.DeleteFunc(slices.Clone(content), func(name string) bool {
		return c.made[name] || name == beforeImage && c.capture.Before
	})
	if c.wantsDeletes && !c.opaque && (sketch{"delete", lacks}).matches(filter) == never {
		c.note("this $match drops all deletes, because they have no "+strings.Join(readAmong(filter, lacks), " or "),
			`to keep a filtered copy right, put the conditions on the document in where; or let deletes through with {$match: {$or: [{operationType: "delete"}, {…your conditions…}]}}`)
	}
}

// readAmong narrows names to the top-level fields that a filter reads.
func readAmong(filter bson.RawValue, names []string) []string {
	match := stage{kind: matching, body: filter}
	return slices.DeleteFunc(names, func(name string) bool { return !match.reads(name) })
}
