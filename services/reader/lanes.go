package reader

import (
	"bytes"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

// lanes merges change streams into one sequence in token order. Mostly there is a single lane; there are several when
// the user may watch each database or collection, but not the whole.
type lanes struct {
	decoder decoder
	each    []lane
	merged  []event
}

type lane struct {
	// through is the token up to which the lane has nothing more. held are its events that another lane may yet precede.
	through cursor.Token
	held    []event
	joiner  joiner
}

func newLanes(count int, start cursor.Token) *lanes {
	l := &lanes{each: make([]lane, count)}
	for i := range l.each {
		l.each[i].through = start
	}
	return l
}

// slowest is the lane that must move before anything else can. Reading from no other keeps memory bounded.
func (l *lanes) slowest() int {
	slowest := 0
	for i := range l.each {
		if l.each[i].through < l.each[slowest].through {
			slowest = i
		}
	}
	return slowest
}

// add takes a reply for the slowest lane. It returns the events that are now in their final order, valid until the
// next call, and the token up to which there are no others.
func (l *lanes) add(raws []bson.Raw, through cursor.Token) ([]event, cursor.Token, error) {
	if err := l.each[l.slowest()].add(&l.decoder, raws, through); err != nil {
		return nil, "", err
	}
	through = l.each[l.slowest()].through
	clear(l.merged) // lets go of the replies that they point into
	l.merged = l.merged[:0]
	for i := range l.each {
		held := l.each[i].held
		ready := 0
		for ready < len(held) && through.Covers(held[ready].Token) {
			ready++
		}
		l.merged = append(l.merged, held[:ready]...)
		l.each[i].held = slices.Delete(held, 0, ready)
	}
	if len(l.each) > 1 {
		slices.SortFunc(l.merged, func(a, b event) int { return bytes.Compare(a.Token, b.Token) })
		// A rename between two lanes' collections comes on both.
		l.merged = slices.CompactFunc(l.merged, func(a, b event) bool { return bytes.Equal(a.Token, b.Token) })
	}
	return l.merged, through, nil
}

func (l *lane) add(d *decoder, raws []bson.Raw, through cursor.Token) error {
	var e event
	var last []byte
	for _, raw := range raws {
		if err := d.decode(raw, &e); err != nil {
			return err
		}
		if e.fragment > 0 {
			joined, err := l.joiner.add(&e)
			if joined != nil {
				err = d.decode(joined, &e)
			}
			if err != nil {
				return err
			} else if joined == nil {
				continue
			}
		} else if l.joiner.busy() {
			return errFragments
		}
		// A stream opens at a cluster time, which earlier events may share, and the driver may resume too early.
		if !l.through.Covers(e.Token) && bytes.Compare(e.Token, last) > 0 {
			l.held, last = append(l.held, e), e.Token
		}
	}
	l.through = max(l.through, cursor.Token(last))
	if !l.joiner.busy() {
		l.through = max(l.through, through)
	}
	return nil
}
