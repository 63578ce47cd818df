package reader

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/store"
)

func compile(t *testing.T, spec listener.Listener) *listener.Config {
	t.Helper()
	spec.Name = "orders"
	config, err := listener.Compile(spec, "shop")
	require.NoError(t, err)
	return config
}

func listenerOf(t *testing.T, spec listener.Listener) fleet.Listener {
	config := compile(t, spec)
	return fleet.Listener{Listener: store.Listener{Spec: config.Listener, Instance: "test"}, Config: config}
}

// sharesOf has each member deal for itself. Exactly one must lead.
func sharesOf(t *testing.T, l fleet.Listener, members ...store.Member) map[string]fleet.Share {
	shares, leads := map[string]fleet.Share{}, 0
	for _, member := range members {
		if share, ok := Service.Deal(fleet.View{Self: member.ID, Members: members, Listeners: []fleet.Listener{l}})[l.Key()]; ok {
			if shares[member.ID] = share; share.Lead {
				leads++
			}
		}
	}
	require.Equal(t, 1, leads)
	return shares
}

var threeReaders = []store.Member{{ID: "a"}, {ID: "b"}, {ID: "c"}}

func TestEverySlotHasOneReaderAndSpareReadersHaveNone(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var members []store.Member
		for i := range 1 + random.IntN(5) {
			members = append(members, store.Member{ID: fmt.Sprint(i, "-", seed)})
		}
		var names []namespace.Name
		occupied := map[cursor.Slot]bool{}
		for i := range random.IntN(12) {
			if ns := namespace.Join("shop", fmt.Sprint(seed, "-", i)); !occupied[cursor.SlotOf(ns)] {
				names, occupied[cursor.SlotOf(ns)] = append(names, ns), true
			}
		}
		l := listenerOf(t, listener.Listener{})
		l.Catalog = store.NewCatalog(names)
		shares := sharesOf(t, l, members...)
		require.Len(t, shares, max(1, min(len(names), len(members))), "seed %d", seed)

		var readers [cursor.SlotCount]int
		var loads []int
		for _, share := range shares {
			for slot := range readers {
				if share.Slots.Has(cursor.Slot(slot)) {
					readers[slot]++
				}
			}
			loads = append(loads, len(slices.DeleteFunc(slices.Clone(names), func(ns namespace.Name) bool { return !share.Slots.Holds(ns) })))
		}
		require.Equal(t, []int{1}, slices.Compact(readers[:]), "seed %d", seed)
		require.LessOrEqual(t, slices.Max(loads)-slices.Min(loads), 1, "seed %d", seed)
	}
}

func TestOneOrderMeansOneReaderAndAPauseNone(t *testing.T) {
	l := listenerOf(t, listener.Listener{Collections: []string{"a", "b", "c"}, Order: listener.OrderListener})
	require.Equal(t, []fleet.Share{{Lead: true, Slots: cursor.AllSlots}}, slices.Collect(maps.Values(sharesOf(t, l, threeReaders...))))
	l.Paused = true
	require.Equal(t, []fleet.Share{{Lead: true}}, slices.Collect(maps.Values(sharesOf(t, l, threeReaders...))))
}

func TestAReaderThatCannotReachMongoDBGivesUpItsSlotsAndKeepsTrying(t *testing.T) {
	l := listenerOf(t, listener.Listener{Collections: []string{"a", "b", "c"}})
	require.Equal(t, map[string]fleet.Share{"a": {}, "b": {Lead: true, Slots: cursor.AllSlots}},
		sharesOf(t, l, store.Member{ID: "a", Declines: []string{l.Key()}}, store.Member{ID: "b"}))
}

func TestAReaderPublishesWhatIsSelectedItsOwnAndNew(t *testing.T) {
	const own, others, unselected namespace.Name = "shop.a", "shop.b", "shop.c"
	r := routes{selection: compile(t, listener.Listener{Collections: []string{"a", "b"}}).Selection}
	r.slots.Add(cursor.SlotOf(own))
	r.slots.Add(cursor.SlotOf(unselected))
	r.positions = cursor.Positions{}.Advance(cursor.AllSlots, tokenAt(1)).Advance(r.slots, tokenAt(5))
	for _, c := range []struct {
		op     change.Op
		ns, to namespace.Name
		second uint32
		wanted bool
	}{
		{change.Insert, own, "", 6, true},
		{change.Insert, own, "", 5, false},
		{change.Insert, others, "", 6, false},
		{change.Insert, unselected, "", 6, false},
		{0, own, "", 6, false},
		{change.Rename, own, unselected, 6, true},
		{change.Rename, unselected, own, 6, true},
		{change.Rename, others, own, 5, false},
		{change.Rename, others, unselected, 6, false},
	} {
		e := event{Change: change.Change{Op: c.op, NS: c.ns, To: c.to, Token: []byte(tokenAt(c.second))}}
		require.Equal(t, c.wanted, r.wants(&e), "%+v", c)
	}
}
