package envelopebuilder

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

const (
	// pageOverhead is more than a page takes for itself, around its events.
	pageOverhead = 256
	// maxInlineKey keeps a key within a header, and an event without its record within any page.
	maxInlineKey = 32 << 10
)

// Items is the machine's output as finished JSON: the records of the next frame in EVENTS.
type Items struct {
	// Frame is begun by the caller, and grows.
	Frame []byte
	// Now is the time that events are stamped with.
	Now time.Time
	// Captured names the listener's collections, for a notice that concerns them all.
	Captured []string
	// Skips counts the documents announced as skipped.
	Skips uint64

	config   *listener.Config
	writer   *envelope.Writer
	messages bool
	maxItem  int
	put      func(seq uint64, json []byte) (page.Ref, error)
	key      []byte
}

// NewItems writes for pages of up to maxPage bytes. What does not fit in one goes to put.
func NewItems(config *listener.Config, maxPage int, put func(seq uint64, json []byte) (page.Ref, error)) *Items {
	return &Items{
		Frame: frame.Begin(nil), config: config, writer: envelope.New(config.Envelope),
		messages: config.Output == listener.OutputEvents, maxItem: maxPage - pageOverhead, put: put,
	}
}

// maxKey leaves room for both keys and the rest of an event, however small the server's messages are.
func (it *Items) maxKey() int { return min(maxInlineKey, it.maxItem/4) }

// Event implements Output.
func (it *Items) Event(e envelope.Event) (bool, error) {
	e.Now = it.Now
	start, write := len(it.Frame), it.pageEvent
	if it.messages {
		write = it.changeMessage
	}
	built, err := write(e)
	if !built {
		it.Frame = it.Frame[:start]
		e.Change.Skip("its BSON is malformed")
		it.Skipped(e.Change)
	}
	return built, err
}

func (it *Items) pageEvent(e envelope.Event) (built bool, err error) {
	start := len(it.Frame)
	it.Frame = frame.BeginItem(it.Frame, frame.PageEvent)
	body := len(it.Frame)
	var spans envelope.Spans
	if it.Frame, spans, err = it.writer.AppendEvent(it.Frame, e); err != nil {
		return false, nil
	}
	// From the last member to the first, so that the spans before it stay true.
	for _, member := range []envelope.Span{spans.Record, spans.DocumentKey, spans.Key} {
		if len(it.Frame)-body > it.maxItem && (member == spans.Record || member.End-member.Start > it.maxKey()) {
			if err := it.refer(e.Seq, member); err != nil {
				return true, err
			}
		}
	}
	it.Frame = frame.EndItem(it.Frame, start, frame.Item{})
	return true, nil
}

// refer moves a member's value to the Object Store, turning `"record":{…}` into `"recordRef":{…}`.
func (it *Items) refer(seq uint64, value envelope.Span) error {
	ref, err := it.store(seq, it.Frame[value.Start:value.End])
	rest := bytes.Clone(it.Frame[value.End:])
	it.Frame = append(append(append(it.Frame[:value.Start-len(`":`)], `Ref":`...), ref...), rest...)
	return err
}

func (it *Items) store(seq uint64, value []byte) ([]byte, error) {
	ref, err := it.put(seq, value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(ref)
}

func (it *Items) changeMessage(e envelope.Event) (built bool, err error) {
	start := len(it.Frame)
	it.Frame = frame.BeginItem(it.Frame, frame.Message)
	body := len(it.Frame)
	if it.key, err = it.writer.AppendKey(it.key[:0], e.Change); err != nil {
		return false, nil
	}
	if it.Frame, err = it.writer.AppendMessage(it.Frame, e); err != nil {
		return false, nil
	}
	item := frame.Item{Subject: []byte(it.writer.Subject(e.Change.NS)), Seq: e.Seq, Key: it.key}
	if len(item.Key) > it.maxKey() {
		item.KeyRef, err = it.store(e.Seq, item.Key)
		item.Key = nil
	}
	if err == nil && len(it.Frame)-body+len(item.Key) > it.maxItem {
		item.Ref, err = it.store(e.Seq, it.Frame[body:])
		it.Frame = it.Frame[:body]
	}
	it.Frame = frame.EndItem(it.Frame, start, item)
	return true, err
}

// item adds finished JSON: a message on a subject, or with no subject a page's notice.
func (it *Items) item(subject string, json []byte) {
	start, kind := len(it.Frame), frame.Message
	if subject == "" {
		kind = frame.PageNotice
	}
	it.Frame = frame.EndItem(append(frame.BeginItem(it.Frame, kind), json...), start, frame.Item{Subject: []byte(subject)})
}

// Notice implements Output.
func (it *Items) Notice(notice page.Notice) {
	if notice.Namespaces == nil {
		notice.Namespaces = append([]string{}, it.Captured...)
	}
	text, _ := json.Marshal(notice) // its only raw member is a key that the envelope wrote
	for len(text) > it.maxItem && len(notice.Namespaces) > 0 {
		notice.Namespaces = notice.Namespaces[:len(notice.Namespaces)/2]
		text, _ = json.Marshal(notice)
	}
	if it.messages {
		it.item(page.NoticeSubject(it.config.Name), text)
	} else {
		it.item("", text)
	}
}

// Skipped implements Output.
func (it *Items) Skipped(c *change.Change) {
	it.Skips++
	notice := page.Notice{Type: page.Skipped, Namespaces: []string{string(c.NS)}, Reason: c.Reason}
	if key, err := it.writer.AppendKey(nil, c); err == nil && len(key) <= it.maxKey() {
		notice.Key = key
	}
	it.Notice(notice)
}

// Begin implements Output. In pages, an event's own place in its transaction says enough.
func (it *Items) Begin(t *Transaction) {
	if it.messages {
		it.item(it.config.Envelope.Topics.TransactionSubject(), it.writer.AppendBegin(nil, t.ID, t.Millis))
	}
}

// End implements Output.
func (it *Items) End(t *Transaction) {
	if it.messages {
		it.item(it.config.Envelope.Topics.TransactionSubject(), it.writer.AppendEnd(nil, t.ID, t.Millis, t.Counts))
		return
	}
	notice := page.Notice{Type: page.TransactionEnd, Transaction: t.ID, Events: t.Events, Time: time.UnixMilli(t.Millis).UTC()}
	for _, count := range t.Counts {
		notice.Namespaces = append(notice.Namespaces, string(count.NS))
	}
	it.Notice(notice)
}

// Heartbeat adds Debezium's heartbeat message.
func (it *Items) Heartbeat(now time.Time) {
	it.item(it.config.Envelope.Topics.HeartbeatSubject(), it.writer.AppendHeartbeat(nil, now))
}
