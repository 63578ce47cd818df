package reader

import (
	"bytes"
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// A token ends with tokenEnd. In a first fragment's, the number zero comes before that.
const (
	tokenEnd      = "04"
	firstFragment = "29" + tokenEnd
)

var errFragments = fault.Mark(fault.Stale, errors.New("the fragments of a large event do not fit together"))

// joiner puts split events together again.
type joiner struct {
	// partial is the event so far, and parts the number of fragments in it.
	partial []byte
	parts   int64
}

// add takes the next fragment, and returns the whole event after the last. That has the token that it would have had
// unsplit, so it compares with positions whether or not the next stream splits it.
func (j *joiner) add(fragment *event) (bson.Raw, error) {
	if j.parts++; fragment.fragment != j.parts {
		return nil, errFragments
	}
	if j.parts == 1 {
		token, ok := bytes.CutSuffix(fragment.Token, []byte(firstFragment))
		if !ok {
			return nil, fault.Mark(fault.Lasting, errors.New("this MongoDB marks split events in a way that mongocdc does not know; upgrade mongocdc"))
		}
		_, j.partial = bsoncore.AppendDocumentStart(nil)
		j.partial = bsoncore.AppendDocumentElement(j.partial, "_id",
			bsoncore.NewDocumentBuilder().AppendString("_data", string(token)+tokenEnd).Build())
	}
	elements, err := fragment.raw.Elements()
	if err != nil {
		return nil, errMalformed
	}
	for _, element := range elements {
		if name := element.Key(); name != "_id" && name != "splitEvent" {
			j.partial = append(j.partial, element...)
		}
	}
	if j.parts < fragment.fragments {
		return nil, nil
	}
	joined, err := bsoncore.AppendDocumentEnd(j.partial, 0)
	*j = joiner{}
	return joined, err
}

// busy reports whether an event is incomplete. No position may pass it meanwhile.
func (j *joiner) busy() bool { return j.parts > 0 }
