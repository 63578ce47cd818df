package control

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// allAtWork is a listener on which one replica of each service is at work.
func allAtWork() facts {
	f := facts{
		listener: store.Listener{Spec: inMode(listener.Initial), Database: "shop", Instance: "x", Phase: store.Live, Generation: 1},
		cursor:   cursor.Cursor{Era: cursor.Era{Generation: 1}},
		reports:  map[string][]store.Report{},
	}
	f.cursor.Place("82", cursor.Cluster{}, "", nil)
	for _, service := range store.Services {
		member, report := store.Member{Service: service, ID: "one"}, store.Report{Listener: f.listener.Key(), Era: f.cursor.Era, Working: true}
		if service == store.Reader {
			report.Slots = cursor.AllSlots
		}
		f.members, f.reports[member.Key()] = append(f.members, member), []store.Report{report}
	}
	return f
}

func TestStateFollowsFromTheFacts(t *testing.T) {
	type change = func(*facts)
	without := func(service store.Service) change {
		return func(f *facts) {
			f.members = slices.DeleteFunc(f.members, func(m store.Member) bool { return m.Service == service })
		}
	}
	trouble := func(failed bool) change {
		return func(f *facts) { r := &f.reports["reader.one"][0]; r.Problem, r.Failed = "trouble", failed }
	}
	var (
		backfill = func(f *facts) { f.cursor.Enqueue(cursor.Request{}) }
		first    = func(f *facts) { f.cursor.Origin.Snapshot = f.cursor.Enqueue(cursor.Request{}) }
		once     = func(f *facts) { f.listener.Spec = inMode(listener.InitialOnly) }
		paused   = func(f *facts) { f.listener.Paused = true }
		edited   = func(f *facts) { f.listener.Generation++ }
	)
	for name, c := range map[string]struct {
		changes []change
		state   State
		reason  string
	}{
		"all is well":                        {nil, Streaming, ""},
		"nothing for a snapshotter to do":    {[]change{without(store.Snapshotter)}, Streaming, ""},
		"no reader":                          {[]change{without(store.Reader)}, Waiting, absent(store.Reader)},
		"a backfill":                         {[]change{backfill}, Snapshotting, ""},
		"a backfill does not hold changes":   {[]change{backfill, without(store.Snapshotter)}, Snapshotting, absent(store.Snapshotter)},
		"a first snapshot does":              {[]change{first, without(store.Snapshotter)}, Waiting, absent(store.Snapshotter)},
		"initial_only needs no reader":       {[]change{once, first, without(store.Reader)}, Snapshotting, ""},
		"initial_only ends":                  {[]change{once}, Finished, ""},
		"passing trouble":                    {[]change{trouble(false)}, Waiting, "trouble"},
		"lasting trouble":                    {[]change{trouble(true)}, Failed, "trouble"},
		"a pause comes before trouble":       {[]change{trouble(true), paused}, Paused, ""},
		"trouble from before an edit is old": {[]change{trouble(true), edited}, Starting, ""},
	} {
		f := allAtWork()
		for _, change := range c.changes {
			change(&f)
		}
		status := assess(f)
		require.Equal(t, c.state, status.State, name)
		require.Equal(t, c.reason, status.Reason, name)
	}
}
