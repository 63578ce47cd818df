package reader

import (
	"slices"
	"strconv"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
)

// deal spreads the slots that hold collections evenly over the readers. A listener's lead also has its empty slots,
// so a collection created later is already somebody's, and a spare reader opens no stream.
func deal(view fleet.View) map[string]fleet.Share {
	hands := make([]fleet.Hand, len(view.Listeners))
	occupied := make([][]cursor.Slot, len(view.Listeners))
	for i, l := range view.Listeners {
		hands[i].Items, occupied[i] = items(l)
		hands[i].Members = view.Willing(l)
	}
	shares := map[string]fleet.Share{}
	for i, owners := range fleet.Deal(hands...) {
		l := view.Listeners[i]
		share := fleet.Share{Lead: fleet.Favourite(l.Key(), owners) == view.Self}
		for slot := range cursor.SlotCount {
			item, held := slices.BinarySearch(occupied[i], cursor.Slot(slot))
			if l.Reading() && (held && owners[item] == view.Self || !held && share.Lead) {
				share.Slots.Add(cursor.Slot(slot))
			}
		}
		// A reader that gave the listener up keeps an empty share, to find out when it can take part again.
		if share != (fleet.Share{}) || !slices.Contains(hands[i].Members, view.Self) {
			shares[l.Key()] = share
		}
	}
	return shares
}

// items are a listener's occupied slots. One that is not split up is a single item, with no slots.
func items(l fleet.Listener) (items []fleet.Item, slots []cursor.Slot) {
	for slot, weight := range l.Collections().Weights {
		if weight > 0 && l.Reading() && !l.Config.OneReader {
			items = append(items, fleet.Item{Key: l.Key() + "/" + strconv.Itoa(slot), Weight: weight})
			slots = append(slots, cursor.Slot(slot))
		}
	}
	if len(items) == 0 {
		items = []fleet.Item{{Key: l.Key(), Weight: 1}}
	}
	return items, slots
}
