package cursor

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// SlotCount is the number of parts that a listener's collections are hashed into.
const SlotCount = 256

// Slot is the unit that is dealt to readers and that has a position of its own.
type Slot uint8

// SlotOf is the slot of a collection. Stored cursors depend on it.
func SlotOf(ns namespace.Name) Slot { return Slot(xxhash.Sum64String(string(ns)) % SlotCount) }

// Slots is a set of slots.
type Slots [SlotCount / 64]uint64

// AllSlots holds every slot.
var AllSlots = Slots{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}

// Has reports whether the slot is in the set.
func (s Slots) Has(slot Slot) bool { return s[slot/64]&(1<<(slot%64)) != 0 }

// Holds reports whether the collection's slot is in the set.
func (s Slots) Holds(ns namespace.Name) bool { return s.Has(SlotOf(ns)) }

// Add puts a slot in the set.
func (s *Slots) Add(slot Slot) { s[slot/64] |= 1 << (slot % 64) }

// Empty reports whether the set has no slot.
func (s Slots) Empty() bool { return s == Slots{} }

func (s Slots) without(other Slots) Slots {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

func (s Slots) within(other Slots) Slots { return s.without(AllSlots.without(other)) }

func (s Slots) with(other Slots) Slots {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// MarshalText writes the set as 64 hex digits.
func (s Slots) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.BigEndian, s[:])
	return hex.AppendEncode(nil, raw), err
}

// UnmarshalText reads what MarshalText wrote.
func (s *Slots) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != SlotCount/8 {
		return fmt.Errorf("%q is not a set of slots", text)
	}
	_, err = binary.Decode(raw, binary.BigEndian, s[:])
	return err
}
