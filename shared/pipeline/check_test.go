package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/pipeline"
	"github.com/mongocdc/mongocdc/shared/shell"
)

var withAfter = pipeline.Capture{After: true}

// checkCases hold a pattern for the one finding of each pipeline, or nothing where there is none.
var checkCases = []struct{ text, want string }{
	{`{$unset: "fullDocument.notes"}`, ""},
	{`{$project: {_id: 1, "ns.coll": 1, operationType: "$operationType", "fullDocument.a": 1}}`, ""},
	{`{$match: {operationType: {$in: ["insert", "update"]}, "fullDocument.a": 1}}`, ""},
	{`[{$match: {"fullDocument.a": 1}}, {$match: {operationType: {$ne: "delete"}}}]`, ""},
	{`{$match: {$or: [{operationType: /^del/}, {"fullDocument.a": 1}]}}`, ""},
	{`[{$set: {status: "$fullDocument.status"}}, {$match: {status: {$ne: "x"}}}]`, ""},
	{`{$replaceRoot: {newRoot: {$mergeObjects: ["$$ROOT", {fullDocument: "$fullDocument.a"}]}}}`, ""},
	{`{$replaceWith: {fullDocument: "$fullDocument.a"}}`, ""},
	{`{$replaceWith: {$unsetField: {field: "updateDescription", input: "$$ROOT"}}}`, ""},
	{`{$redact: {$cond: ["$private", "$$PRUNE", "$$DESCEND"]}}`, ""},

	{`[{$match: {}}, {$group: {_id: 1}}]`, `^2 refused: \$group is not a stage.*use only`},
	{`{$macth: {}}`, `refused.*did you mean \$match`},
	{`{"fullDocument.a": 1}`, `refused.*inside \{\$match`},
	{`{$match: {}, $unset: "a"}`, `refused.*exactly one key`},
	{`{$match: []}`, `refused.*not well formed`},
	{`{$project: {"fullDocument.a": 1, "fullDocument.b": 0}}`, `refused.*both includes and excludes`},
	{`{$project: {_id: 0, fullDocument: 1}}`, `refused.*removes _id`},
	{`{$project: {ns: {db: false}}}`, `refused.*removes ns.db`},
	{`{$unset: ["documentKey._id"]}`, `refused.*removes documentKey._id`},
	{`{$addFields: {operationType: "insert"}}`, `refused.*changes operationType`},
	{`{$set: {clusterTime: 1}}`, `refused.*changes clusterTime`},
	{`{$replaceRoot: {newRoot: "$fullDocument"}}`, `refused.*in place of the event`},
	{`{$replaceWith: {$mergeObjects: ["$$ROOT", "$fullDocument"]}}`, `refused.*in place of the event`},
	{`{$replaceWith: {$cond: ["$fullDocument", "$fullDocument", "$$ROOT"]}}`, `refused.*in place of the event`},
	{`{$replaceWith: {$mergeObjects: ["$$ROOT", {ns: "x"}]}}`, `refused.*changes ns`},
	{`{$match: {$text: {$search: "a"}}}`, `refused.*\$text`},
	{`{$match: {$or: []}}`, `refused.*needs a list`},

	{`{$changeStreamSplitLargeEvent: {}}`, `note.*left out`},
	{`{$unset: "wallTime"}`, `note.*kept all the same`},
	{`{$match: {status: "paid"}}`, `^1 note.*never match.*"fullDocument.status"`},
	{`{$unset: "password"}`, `note.*does nothing.*"fullDocument.password"`},
	{`{$set: {origin: "shop"}}`, `note.*not delivered.*"fullDocument.origin"`},
	{`{$match: {"fulldocument.a": 1}}`, `note.*"fullDocument.a"`},
	{`{$match: {"after.a": 1}}`, `note.*Debezium.*"fullDocument.a"`},
	{`{$match: {op: "c"}}`, `note.*Debezium.*"operationType"`},
	{`{$match: {operationType: {$in: ["insert", "updat"]}}}`, `note.*write "update"`},
	{`{$match: {operationType: "c"}}`, `note.*write "insert"`},
	{`{$match: {ns: "shop.orders"}}`, `note.*"ns.coll"`},
	{`{$match: {"ns.collection": "orders"}}`, `note.*holds coll, db`},
	{`{$match: {_id: 5}}`, `note.*documentKey._id`},
	{`{$match: {"fullDocumentBeforeChange.a": {$ne: 1}}}`, `note.*with_pre_image`},
	{`{$match: {"fullDocument.a": 1}}`, `note.*drops all deletes.*no fullDocument;.*where.*\$or`},
	{`{$match: {$or: [{operationType: "insert"}, {"updateDescription.updatedFields.a": {$exists: true}}]}}`, `note.*drops all deletes`},
}

func describe(findings []pipeline.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%d %s: %s; %s", f.Stage, map[bool]string{true: "refused", false: "note"}[f.Refused], f.Message, f.Fix))
	}
	return strings.Join(lines, "\n")
}

func TestCheck(t *testing.T) {
	for _, c := range checkCases {
		findings := parse(t, c.text).Check(withAfter)
		require.Len(t, findings, min(1, len(c.want)), c.text)
		require.Regexp(t, c.want, describe(findings), c.text)
	}
}

func TestCheckFollowsTheCaptureMode(t *testing.T) {
	require.Contains(t, describe(parse(t, `{$match: {"fullDocument.a": null}}`).Check(pipeline.Capture{})), "gives updates no fullDocument")
	require.Empty(t, parse(t, `{$match: {operationType: "insert", "fullDocument.a": 1}}`).Check(pipeline.Capture{}))
	require.Empty(t, parse(t, `{$match: {"fullDocumentBeforeChange.a": 1}}`).Check(pipeline.Capture{Before: true}))
}

func TestCheckLimits(t *testing.T) {
	require.Contains(t, describe(parse(t, "["+strings.Repeat("{$match: {}},", pipeline.MaxStages+1)+"]").Check(withAfter)), "the limit is 100")
	require.Contains(t, describe(parse(t, "{$set: {"+strings.Repeat("k", pipeline.MaxPath)+": {a: 1}}}").Check(withAfter)), "more than 512 bytes")

	var names strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&names, `"field%d",`, i)
	}
	findings := parse(t, `{$unset: [`+names.String()+`"_id"]}`).Check(withAfter)
	require.Len(t, findings, 51)
	require.True(t, findings[50].Refused, "notes must not crowd out a refusal")
}

// onDeletes says whether each condition holds for a delete.
var onDeletes = []struct {
	filter string
	holds  bool
}{
	{`{"fullDocument.a": 1}`, false},
	{`{"fullDocument.a": null}`, true},
	{`{"fullDocument.a": /x/}`, false},
	{`{"fullDocument.a": {$regex: "x", $options: "i"}}`, false},
	{`{"fullDocument.a": {$ne: 1}}`, true},
	{`{"fullDocument.a": {$ne: null}}`, false},
	{`{"fullDocument.a": {$in: [1, null]}}`, true},
	{`{"fullDocument.a": {$nin: [1, 2]}}`, true},
	{`{"fullDocument.a": {$gt: 1, $lt: 5}}`, false},
	{`{"fullDocument.a": {$not: {$gt: 1}}}`, true},
	{`{"fullDocument.a": {$elemMatch: {b: 1}}}`, false},
	{`{fullDocument: {$exists: true}}`, false},
	{`{updateDescription: {$exists: 0}}`, true},
	{`{$expr: {$gt: ["$fullDocument.a", 5]}}`, false},
	{`{$expr: {$lt: ["$fullDocument.a", 5]}}`, true},
	{`{$expr: {$eq: ["$fullDocument.a", null]}}`, false},
	{`{$expr: {$ne: ["$fullDocument.a", "$fullDocument.b"]}}`, false},
	{`{$expr: {$not: {$in: ["$fullDocument.a", ["x", 1]]}}}`, true},
}

func randomFilter(random *rand.Rand, depth int) (filter string, holds bool) {
	if depth == 0 {
		c := onDeletes[random.IntN(len(onDeletes))]
		return c.filter, c.holds
	}
	left, a := randomFilter(random, random.IntN(depth))
	right, b := randomFilter(random, depth-1)
	i := random.IntN(3)
	return fmt.Sprintf("{%s: [%s, %s]}", []string{"$and", "$or", "$nor"}[i], left, right), []bool{a && b, a || b, !a && !b}[i]
}

func TestDroppedDeletesAreFoundExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		filter, holds := randomFilter(random, random.IntN(4))
		report := describe(parse(t, "{$match: "+filter+"}").Check(withAfter))
		require.Equal(t, !holds, strings.Contains(report, "drops all deletes"), filter)
	}
}

func TestCheckFilter(t *testing.T) {
	for text, want := range map[string]string{
		`{status: "paid", $or: [{after: 1}, {$expr: "$a"}]}`: `^$`,
		`{$and: [{$where: "true"}]}`:                         `^0 refused: \$where`,
		`{place: {$near: [1, 2]}}`:                           `^0 refused: \$near.*\$geoWithin`,
		`{$match: {a: 1}}`:                                   `^0 refused: a condition cannot begin with \$match`,
		`{"fullDocument.status": "paid"}`:                    `^0 note.*write "status"`,
	} {
		filter, err := shell.ParseDocument(text)
		require.NoError(t, err)
		require.Regexp(t, want, describe(pipeline.CheckFilter(filter)), text)
	}
}
