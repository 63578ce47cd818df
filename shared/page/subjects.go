package page

// Headers of a message under `output: events`.
const (
	HeaderSeq      = "Mongocdc-Seq"
	HeaderKey      = "Mongocdc-Key"
	HeaderInstance = "Mongocdc-Instance"
	// HeaderRef holds a Ref as JSON, in a message that is empty because its payload is too large for NATS.
	HeaderRef = "Mongocdc-Ref"
	// HeaderKeyRef holds a Ref in place of a key that is too large for a header.
	HeaderKeyRef = "Mongocdc-Key-Ref"
)

// Stream holds a listener's pages.
func Stream(listener string) string { return "MONGOCDC_PAGES_" + listener }

// Subject carries a listener's pages.
func Subject(listener string) string { return "mongocdc.pages." + listener }

// NoticeSubject carries a listener's notices under `output: events`.
func NoticeSubject(listener string) string { return "mongocdc.notices." + listener }
