package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/store"
)

// roll drives a mirror with readers' heartbeats, as the replica "self" sees them.
type roll struct{ *mirror }

func newRoll() roll {
	m := newMirror()
	m.loading = 0
	return roll{m}
}

func (r roll) beat(id string, at time.Duration, declines ...string) (matters bool) {
	member := store.Member{Service: store.Reader, ID: id, Declines: declines}
	return r.setMember(store.Update[store.Member]{Entry: store.Entry[store.Member]{Key: member.Key(), Value: member, Written: time.Unix(1e9, 0).Add(at)}})
}

func (r roll) willing(l Listener) []string {
	view, _ := r.view(store.Member{Service: store.Reader, ID: "self"})
	return view.Willing(l)
}

func TestASilentMemberIsDroppedAtTheTimeout(t *testing.T) {
	r := newRoll()
	require.True(t, r.beat("other", 0))
	require.True(t, r.beat("self", 0))
	require.False(t, r.beat("self", store.MemberTimeout-time.Millisecond), "a plain heartbeat causes no dealing")
	require.Equal(t, []string{"other", "self"}, r.willing(Listener{}))

	require.True(t, r.beat("self", store.MemberTimeout))
	require.Equal(t, []string{"self"}, r.willing(Listener{}))
}

func TestADeadMemberIsDroppedWhenTheServersClockIsSetBack(t *testing.T) {
	r := newRoll()
	r.beat("other", 0)
	r.beat("self", -time.Hour)
	require.Equal(t, []string{"self"}, r.willing(Listener{}))
}

func TestAListenerIsKeptFromThoseWhoDeclineItUnlessAllDo(t *testing.T) {
	r, l := newRoll(), Listener{Listener: store.Listener{Instance: "x"}}
	r.beat("other", 0)
	require.True(t, r.beat("other", 0, l.Key()))
	require.Equal(t, []string{"self"}, r.willing(l))
	require.Equal(t, []string{"other", "self"}, r.willing(Listener{}))

	r.beat("self", 0, l.Key())
	require.Equal(t, []string{"other", "self"}, r.willing(l))
}

// Ten seconds are promised, and the successor needs some of them to open its streams.
func TestADeadMemberIsNoticedInGoodTime(t *testing.T) {
	require.LessOrEqual(t, store.MemberTimeout+2*store.HeartbeatInterval, 7*time.Second)
}
