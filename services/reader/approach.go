package reader

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
)

const defaultPatience = 10 * time.Second

// errPastTrouble ends a careful stream, once the event that called for it has been passed.
var errPastTrouble = errors.New("past the troublesome event")

// approach is how a change stream is opened. The first is the fastest; each error that one event can cause has a
// slower one that gets past it.
type approach struct {
	size sizing
	// careful leaves the user's pipeline out of the stream, and has it evaluated batch by batch instead. That singles
	// out an event on which it fails.
	careful bool
	// patience doubles whenever it runs out: a server may be silent because it is scanning a long stretch of oplog.
	patience time.Duration
}

// sizing is how an event over MongoDB's 16 MB is got.
type sizing int

const (
	whole sizing = iota
	// split has the server send it in fragments, which slows down every event.
	split
	// withoutDelta also leaves out an updateDescription that passes 16 MB by itself.
	withoutDelta
	// sendableOnly also leaves out, and announces, events whose key is too large for any fragment.
	sendableOnly
)

func newApproach(config *listener.Config) approach {
	return approach{patience: cmp.Or(config.Driver.SocketTimeout, defaultPatience)}
}

// after is the approach to try after an error, or else the error to give up with.
func (a approach) after(err error, config *listener.Config) (approach, error) {
	switch {
	case errors.Is(err, errPastTrouble):
		a.careful = false
	case errors.Is(err, source.ErrSilent):
		a.patience *= 2
	case source.IsTooLarge(err) && config.Capture.FailOversize:
		return a, fault.Mark(fault.Lasting, errors.New("an event is larger than MongoDB's 16 MB; set cursor.oversize.handling.mode to split"))
	case source.IsTooLarge(err) && a.size < sendableOnly:
		a.size++
	case source.IsRejection(err) && len(config.Stages) > 0 && !a.careful:
		a.careful = true
	case source.IsRejection(err):
		return a, fault.Mark(fault.Lasting, fmt.Errorf("%w; correct the listener and apply it again", err))
	default:
		return a, err
	}
	return a, nil
}
