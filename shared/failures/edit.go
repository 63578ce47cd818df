package failures

import (
	"bytes"
	"context"
	"encoding/json"
	"unicode/utf8"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// MaxRecord is the most bytes in an edited record. It is above the JSON of the largest change that MongoDB can make.
const MaxRecord = 256 << 20

const (
	noRetryData     = "the listener had skipRetries, so the record was not kept"
	alreadyResolved = fault.Refusal("it is already resolved")
)

// Editable returns the fault.Refusal, if any, that an edit would meet.
func (e Error) Editable() error {
	if e.State == Resolved {
		return alreadyResolved
	} else if e.NoRetry != "" {
		return fault.Refuse("%s cannot be retried, so there is nothing to edit: %s", e.ID, e.NoRetry)
	}
	return nil
}

// Edit replaces the record that a retry will carry, and withdraws a retry that is queued.
func (s *Store) Edit(ctx context.Context, id string, record []byte) (Error, error) {
	if len(record) > MaxRecord {
		return Error{}, fault.Refuse("a record has at most %d bytes", MaxRecord)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.TrimPrefix(record, []byte("\ufeff"))); err != nil {
		return Error{}, fault.Refuse("the record is not JSON: %v", err)
	} else if compact.Bytes()[0] != '{' || !utf8.Valid(compact.Bytes()) {
		return Error{}, fault.Refusal(`a record is a JSON object in UTF-8, such as {"after": {…}}`)
	}
	e, err := s.change(ctx, id, func(e *entry) error {
		if err := e.Editable(); err != nil {
			return err
		}
		e.State, e.Edited, e.Record, e.RecordRef = Open, true, compact.Bytes(), nil
		return s.setAside(ctx, e)
	})
	if err != nil {
		return Error{}, err
	} else if e.State == Resolved {
		return Error{}, alreadyResolved
	}
	e.Record, e.RecordRef = compact.Bytes(), nil
	return e.Error, nil
}
