// Package fault marks errors with what follows from them. An unmarked error is taken to pass by itself.
package fault

import "errors"

// Kind is a set of consequences.
type Kind uint8

const (
	// Lasting needs a person: the listener shows as failed, and is tried again only now and then.
	Lasting Kind = 1 << iota
	// Final is not tried again until the listener is edited or resumed.
	Final
	// Unreachable means that this replica cannot use the listener's MongoDB, so another should try.
	Unreachable
	// Stale means that another replica or an edit got there first. The work starts over, and nobody is told.
	Stale
	// Full means that NATS has no room left.
	Full
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Mark adds consequences to an error.
func Mark(kind Kind, err error) error { return marked{err, kind | kindOf(err)} }

// Is reports whether err carries any of the given consequences.
func Is(err error, kind Kind) bool { return kindOf(err)&kind != 0 }

func kindOf(err error) Kind {
	m, _ := errors.AsType[marked](err)
	return m.kind
}
