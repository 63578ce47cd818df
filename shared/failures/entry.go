package failures

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// entry is an error as it is stored. A position is a sequence in the pages stream, and a revision one in the stream
// of open errors.
type entry struct {
	Version int `json:"version"`
	Error   `json:"error"`
	// Identity is the key in the form that is compared; see appendKey.
	Identity []byte `json:"identity"`
	// Page and Position are those of the event's page.
	Page     uint64 `json:"page"`
	Position uint64 `json:"position"`
	// Checked is a position up to which a retry found no later event.
	Checked uint64 `json:"checked,omitempty"`
	// First is the revision of the entry's first write.
	First uint64 `json:"first,omitempty"`

	revision uint64
}

func decode(data []byte, revision uint64) (*entry, error) {
	e := &entry{revision: revision}
	if err := json.Unmarshal(data, e); err != nil || e.Version != store.FormatVersion {
		return nil, fault.Mark(fault.Lasting, fmt.Errorf("cannot read a stored error of format %d; upgrade mongocdc", e.Version))
	}
	if e.First == 0 {
		e.First = revision
	}
	return e, nil
}

// bar rules out retries for good, and voids the one that is queued. It reports whether that changed anything.
func (e *entry) bar(reason string) bool {
	if e.NoRetry != "" {
		return false
	}
	e.State, e.NoRetry = Open, reason
	return true
}

// awaits reports whether a retry is the one that the error is waiting for.
func (e *entry) awaits(attempt int) bool { return e.State == Retrying && e.Attempts == attempt }

// shelf is a stream of errors. The subject of each ends with <seq>.<subscriber>.<namespace>.<code>.<trace key>.
type shelf struct {
	jetstream.Stream
	prefix string
}

// token stands for any text in a subject.
func token(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

func (s shelf) subject(e *entry) string {
	return fmt.Sprintf("%s%d.%s.%s.%s.%s", s.prefix, e.Seq, e.Subscriber, token(e.NS), token(e.Code), token(e.TraceKey))
}

// anySubject matches an error whatever its code is.
func (s shelf) anySubject(id string) string {
	return s.prefix + idPattern.ReplaceAllString(id, "$2.$1.>")
}

func (s shelf) get(ctx context.Context, id string) (*entry, error) {
	if !idPattern.MatchString(id) {
		return nil, fmt.Errorf("error %.80q: %w; an id looks like warehouse-4001", id, store.ErrNotFound)
	}
	message, err := s.GetLastMsgForSubject(ctx, s.anySubject(id))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, fmt.Errorf("error %s: %w", id, store.ErrNotFound)
	} else if err != nil {
		return nil, bus.Explain(err)
	}
	return decode(message.Data, message.Sequence)
}

// load reads an error, open or resolved. One that is on both shelves is open: its resolving was cut short.
func (s *Store) load(ctx context.Context, id string) (*entry, error) {
	e, err := s.open.get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return s.resolved.get(ctx, id)
	}
	return e, err
}

// save stores an entry if it is still at its revision, and fails with bus.ErrFenced otherwise.
func (s *Store) save(ctx context.Context, e *entry) error {
	e.Version = store.FormatVersion
	data, err := page.Marshal(e)
	if err != nil {
		return err
	}
	if len(data) > s.conn.MaxPayload() {
		return fault.Refuse("the error takes %d bytes, which is more than NATS allows; shorten its message, or raise max_payload", len(data))
	}
	message := &nats.Msg{Subject: s.open.subject(e), Header: nats.Header{}, Data: data}
	if e.State != Resolved {
		message.Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, s.open.anySubject(e.ID))
		e.revision, err = s.conn.Publish(ctx, bus.AfterSubject(e.revision), message)
		return err
	}
	message.Subject = s.resolved.subject(e)
	if _, err := s.conn.Publish(ctx, bus.Fence{}, message); err != nil {
		return err
	}
	if err = s.open.DeleteMsg(ctx, e.revision); err == nil {
		return nil
	}
	if _, gone := s.open.GetMsg(ctx, e.revision); errors.Is(gone, jetstream.ErrMsgNotFound) {
		return bus.ErrFenced
	}
	return bus.Explain(err)
}

// change edits an error by compare-and-swap, and returns it as it then is. An edit that returns store.ErrUnchanged
// writes nothing. A resolved error is not passed to it.
func (s *Store) change(ctx context.Context, id string, edit func(*entry) error) (*entry, error) {
	for {
		e, err := s.load(ctx, id)
		if err != nil || e.State == Resolved {
			return e, err
		}
		if err := edit(e); errors.Is(err, store.ErrUnchanged) {
			return e, nil
		} else if err != nil {
			return nil, err
		}
		if err := s.save(ctx, e); !errors.Is(err, bus.ErrFenced) {
			return e, err
		}
	}
}
