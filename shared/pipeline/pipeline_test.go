package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/pipeline"
)

func parse(t *testing.T, text string) pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(text)
	require.NoError(t, err, text)
	return p
}

func TestParse(t *testing.T) {
	for text, stages := range map[string]int{"": 0, " \n": 0, "[]": 0, "{$match: {}}": 1, "[{$match: {}}, {$unset: 'a'},]": 2} {
		require.Len(t, parse(t, text), stages, text)
	}
	_, err := pipeline.Parse(`[{$match: {}}, "x"]`)
	require.ErrorContains(t, err, "stage 2 is of type string")
}

func TestUsesAndReshapes(t *testing.T) {
	for text, want := range map[string]struct{ uses, reshapes bool }{
		`{$match: {operationType: "insert", "fullDocumentBeforeChange.a": "$fullDocument"}}`: {},
		`{$set: {a: {$literal: "$fullDocument"}}}`:                                           {},
		`{$unset: "updateDescription"}`:                                                      {},
		`{$match: {$nor: [{"fullDocument.a": 1}]}}`:                                          {uses: true},
		`{$match: {$expr: {$eq: ["$$ROOT.fullDocument.a", 1]}}}`:                             {uses: true},
		`{$match: {$expr: {$getField: "fullDocument"}}}`:                                     {uses: true},
		`{$match: {$jsonSchema: {}}}`:                                                        {uses: true},
		`{$set: {size: {$bsonSize: "$$ROOT"}}}`:                                              {uses: true},
		`{$project: {fullDocument: 1}}`:                                                      {uses: true},
		`{$project: {ns: 1}}`:                                                                {true, true},
		`{$project: {fullDocument: {a: 1}}}`:                                                 {true, true},
		`{$unset: "fullDocument.a"}`:                                                         {true, true},
		`{$redact: "$$KEEP"}`:                                                                {true, true},
		`{$replaceWith: "$$ROOT"}`:                                                           {true, true},
	} {
		p := parse(t, text)
		require.Equal(t, want.uses, p.Uses("fullDocument"), text)
		require.Equal(t, want.reshapes, p.Reshapes("fullDocument"), text)
	}
}

func TestForStream(t *testing.T) {
	const structural = `["drop", "rename", "dropDatabase", "invalidate"]`
	const test = `{$in: ["$$ROOT.operationType", ` + structural + `]}`
	for text, want := range map[string]string{
		`[{$match: {}}, {$changeStreamSplitLargeEvent: {}}]`: `[]`,
		`{$unset: ["fullDocument.a"]}`:                       `{$project: {"fullDocument.a": false}}`,
		`{$match: {a: 1, $or: [{$expr: "$b"}]}}`: `{$match: {$or: [
			{operationType: {$in: ` + structural + `}}, {a: 1, $or: [{$expr: {$cond: [` + test + `, true, "$b"]}}]}]}}`,
		`{$project: {"ns.coll": 1, fullDocument: {a: 1, b: {$size: "$c"}}}}`: `[
			{$set: {_mongocdcEvent: {$cond: [` + test + `, "$$ROOT", "$$REMOVE"]}}},
			{$project: {_id: true, clusterTime: true, documentKey: true, lsid: true, ns: true, operationType: true,
				to: true, txnNumber: true, wallTime: true, _mongocdcEvent: true,
				"fullDocument.a": 1, "fullDocument.b": {$cond: [` + strings.Replace(test, `"]`, `", "delete"]`, 1) + `, "$$REMOVE", {$size: "$c"}]}}},
			{$replaceWith: {$cond: [` + test + `, "$_mongocdcEvent", "$$ROOT"]}}]`,
	} {
		require.Equal(t, fmt.Sprint(parse(t, want)), fmt.Sprint(parse(t, text).ForStream()), text)
	}
}

func TestDeletesAreSparedOnlyWhatNothingConsults(t *testing.T) {
	const count = `{$set: {"fullDocument.n": {$size: "$fullDocument.lines"}}}`
	for later, spared := range map[string]bool{
		`{$set: {"fullDocument.m": "$fullDocument.n"}}`: true,
		`{$match: {"ns.coll": "orders"}}`:               true,
		`{$match: {"fullDocument.n": 0}}`:               false,
		`{$set: {n: "$fullDocument.n"}}`:                false,
		`{$replaceWith: "$$ROOT"}`:                      false,
	} {
		first := parse(t, "["+count+", "+later+"]").ForStream()[1]
		require.Equal(t, spared, strings.Contains(first.String(), `"delete"`), later)
	}
}

func TestForRowsLeavesOutConditionsOnChanges(t *testing.T) {
	for filter, want := range map[string]string{
		`{operationType: "update", "updateDescription.updatedFields.a": {$exists: true}}`: `{}`,
		`{$or: [{operationType: "update"}, {operationType: "replace"}], "ns.coll": "a"}`:  `{"ns.coll": "a"}`,
		`{$and: [{operationType: "update"}, {$expr: {$eq: ["$operationType", "x"]}}]}`:    `{}`,
		`{$and: [{operationType: "update", "fullDocument.a": 1}]}`:                        `{$and: [{"fullDocument.a": 1}]}`,
		`{$or: [{operationType: "delete"}, {"fullDocument.a": 1}]}`:                       `{$or: [{operationType: "delete"}, {"fullDocument.a": 1}]}`,
	} {
		require.Equal(t, parse(t, "{$match: "+want+"}").ForStream(), parse(t, "{$match: "+filter+"}").ForRows(), filter)
	}
}

// Whatever is projected, no kept field is lost or collides with a path inside it.
func TestProjectionsKeepIdentity(t *testing.T) {
	kept := []string{"_id", "operationType", "ns", "to", "documentKey", "clusterTime", "wallTime", "lsid", "txnNumber", "row"}
	roots := append([]string{"fullDocument", "updateDescription"}, kept...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		flag := random.IntN(2)
		fields := []string{fmt.Sprintf("other: %d", flag)}
		for _, i := range random.Perm(len(roots))[:random.IntN(5)] {
			fields = append(fields, fmt.Sprintf([]string{"%s: %d", "%s.a: %d", "%s: {a: %d}"}[random.IntN(3)], roots[i], flag))
		}
		text := "{$project: {" + strings.Join(fields, ", ") + "}}"
		projection := parse(t, text).ForStream("row", "ns")[1].Lookup("$project").Document()
		elements, err := projection.Elements()
		require.NoError(t, err)
		for _, name := range kept {
			var found []bson.RawElement
			for _, element := range elements {
				if strings.HasPrefix(element.Key()+".", name+".") {
					found = append(found, element)
				}
			}
			require.Len(t, found, flag, text)
			require.True(t, flag == 0 || projection.Lookup(name).Boolean(), text)
		}
	}
}

// FuzzPipeline checks that any stages can be checked and rewritten, and that a rewrite keeps the images in use.
func FuzzPipeline(f *testing.F) {
	for _, c := range checkCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := pipeline.Parse(text)
		if err != nil {
			return
		}
		for _, finding := range p.Check(pipeline.Capture{}) {
			require.NotEmpty(t, finding.Message)
			require.NotEmpty(t, finding.Fix)
		}
		for _, stage := range append(p.ForStream(), p.ForRows("row")...) {
			require.NoError(t, bson.Unmarshal(stage, &bson.D{}))
		}
		require.True(t, !p.Uses("fullDocument") || pipeline.Pipeline(p.ForStream()).Uses("fullDocument"))
	})
}
