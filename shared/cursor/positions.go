package cursor

import (
	"cmp"
	"slices"
)

// Positions gives each slot the token up to which its changes have been passed on.
// Groups are in token order, and a slot is in at most one. Values are never changed in place.
type Positions []Group

// Group is the slots that share a token.
type Group struct {
	Slots Slots `json:"slots"`
	Token Token `json:"token"`
}

// Of is a slot's token, or the empty token.
func (p Positions) Of(slot Slot) Token {
	for i := range p {
		if p[i].Slots.Has(slot) {
			return p[i].Token
		}
	}
	return ""
}

// Oldest is the earliest token that any of the slots has, or the empty token.
func (p Positions) Oldest(slots Slots) Token {
	for _, group := range p {
		if !group.Slots.within(slots).Empty() {
			return group.Token
		}
	}
	return ""
}

// Advance moves those of the slots that are before token up to it. No slot ever moves back, so advances can be
// repeated and reordered freely.
func (p Positions) Advance(slots Slots, token Token) Positions {
	next := make(Positions, 0, len(p)+1)
	for _, group := range p {
		switch cmp.Compare(group.Token, token) {
		case -1:
			if group.Slots = group.Slots.without(slots); !group.Slots.Empty() {
				next = append(next, group)
			}
		case 0:
			slots = slots.with(group.Slots)
		case 1:
			slots = slots.without(group.Slots)
			next = append(next, group)
		}
	}
	if slots.Empty() {
		return next
	}
	at, _ := slices.BinarySearchFunc(next, token, func(g Group, t Token) int { return cmp.Compare(g.Token, t) })
	return slices.Insert(next, at, Group{slots, token})
}
