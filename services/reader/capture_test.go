package reader

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
)

func TestMongoDBIsAskedOnlyForTheImagesThatAreUsed(t *testing.T) {
	type images struct {
		lookup        bool
		after, before options.FullDocument
	}
	both := map[string]string{"capture.mode": "change_streams_update_full_with_pre_image"}
	for name, c := range map[string]struct {
		spec listener.Listener
		want images
	}{
		"the defaults":            {listener.Listener{}, images{lookup: true}},
		"deltas":                  {listener.Listener{Properties: map[string]string{"capture.mode": "change_streams"}}, images{}},
		"no field uses one":       {listener.Listener{Properties: both, Fields: []string{"op"}}, images{}},
		"fields use both":         {listener.Listener{Properties: both, Fields: []string{"after", "before"}}, images{true, "", options.WhenAvailable}},
		"where uses both":         {listener.Listener{Properties: both, Fields: []string{"op"}, Where: "{a: 1}"}, images{true, "", options.WhenAvailable}},
		"a template uses one":     {listener.Listener{Fields: []string{"op"}, TraceKeyTemplate: "{{record.after.a}}"}, images{lookup: true}},
		"the pipeline reads it":   {listener.Listener{Pipeline: `[{$match: {"fullDocument.a": 1}}]`}, images{after: options.UpdateLookup}},
		"the pipeline ignores it": {listener.Listener{Pipeline: `[{$match: {"ns.coll": "a"}}]`}, images{lookup: true}},
		"post-images":             {listener.Listener{Properties: map[string]string{"capture.mode.full.update.type": "post_image"}}, images{after: options.WhenAvailable}},
	} {
		plan := planCapture(compile(t, c.spec))
		require.Equal(t, c.want, images{plan.lookup, plan.after, plan.before}, name)
	}
}

var (
	errTooLarge = mongo.CommandError{Code: 10334}
	errRejected = mongo.CommandError{Code: 241}
)

func TestAnErrorThatKeepsComingEndsInAFailureAndNeverInALoop(t *testing.T) {
	for _, spec := range []listener.Listener{{}, {Pipeline: `[{$unset: "fullDocument.a"}]`}} {
		for _, cause := range []error{errTooLarge, errRejected} {
			config := compile(t, spec)
			tried := map[approach]bool{}
			var err error
			for a := newApproach(config); err == nil; a, err = a.after(cause, config) {
				require.False(t, tried[a], "%+v is tried twice", a)
				tried[a] = true
			}
			require.True(t, fault.Is(err, fault.Lasting))
		}
	}
}

func TestEachTroubleHasItsApproach(t *testing.T) {
	config := compile(t, listener.Listener{Pipeline: `[{$unset: "fullDocument.a"}]`})
	first := newApproach(config)
	after := func(a approach, cause error) approach {
		next, err := a.after(cause, config)
		require.NoError(t, err)
		return next
	}
	careful := after(first, errRejected)
	require.Empty(t, planCapture(config).query("", careful).Stages, "the pipeline is left out")
	require.Equal(t, first, after(careful, errPastTrouble))
	require.Equal(t, split, after(first, errTooLarge).size)
	stages := planCapture(config).query("", after(first, errTooLarge)).Stages
	require.Equal(t, doc(t, `{"$changeStreamSplitLargeEvent": {}}`), stages[len(stages)-1])
	require.Greater(t, after(first, source.ErrSilent).patience, first.patience)

	passing := errors.New("connection reset")
	_, err := first.after(passing, config)
	require.Equal(t, passing, err)
}
