package envelope

import (
	"cmp"
	"strings"
	"unicode/utf16"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

const (
	// maxTopic is where Debezium cuts a topic's name, for Kafka's sake.
	maxTopic = 249
	// maxSubjects bounds a Writer's memory where collections come and go without end.
	maxSubjects = 1 << 16
)

// Topics holds Debezium's topic.* properties. All but Prefix have Debezium's defaults when empty.
type Topics struct {
	// Prefix is also source.name.
	Prefix                                      string
	Transaction, HeartbeatPrefix, HeartbeatName string
}

// Subject is Debezium's topic for a collection's changes. It is always a literal NATS subject.
func (w *Writer) Subject(ns namespace.Name) string {
	subject, known := w.subjects[ns]
	if !known {
		if len(w.subjects) >= maxSubjects {
			clear(w.subjects)
		}
		subject = w.options.Topics.under(string(ns))
		w.subjects[namespace.Name(strings.Clone(string(ns)))] = subject
	}
	return subject
}

// TransactionSubject carries BEGIN and END.
func (t Topics) TransactionSubject() string { return t.under(cmp.Or(t.Transaction, "transaction")) }

// HeartbeatSubject carries heartbeats.
func (t Topics) HeartbeatSubject() string {
	return literal(cmp.Or(t.HeartbeatName, cmp.Or(t.HeartbeatPrefix, "__debezium-heartbeat")+"."+t.Prefix), maxTopic)
}

// Subjects are the filters of a stream that holds changes, transaction markers and heartbeats. They do not overlap.
func (t Topics) Subjects() []string {
	root := t.root()
	if heartbeat := t.HeartbeatSubject(); !strings.HasPrefix(heartbeat, root) {
		return []string{root + ">", heartbeat}
	}
	return []string{root + ">"}
}

func (t Topics) root() string { return literal(t.Prefix, maxTopic) + "." }

func (t Topics) under(name string) string {
	root := t.root()
	return root + literal(name, max(0, maxTopic-len(root)))
}

// literal turns each UTF-16 unit that Kafka refuses into _, and cuts at limit, as Debezium does. It also fills the
// empty tokens that NATS refuses.
func literal(name string, limit int) string {
	var safe []byte
	for _, unit := range utf16.Encode([]rune(name)) {
		switch {
		case unit >= 'a' && unit <= 'z', unit >= 'A' && unit <= 'Z', unit >= '0' && unit <= '9', unit == '.', unit == '-':
			safe = append(safe, byte(unit))
		default:
			safe = append(safe, '_')
		}
	}
	tokens := strings.Split(string(safe[:min(limit, len(safe))]), ".")
	for i, token := range tokens {
		tokens[i] = cmp.Or(token, "_")
	}
	return strings.Join(tokens, ".")
}
