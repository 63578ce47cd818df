package listener

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/shell"
)

// startPoint is `startAt`. It is kept as a time in UTC, or as a token's hex.
type startPoint struct{ target *string }

func (v startPoint) read(r reader, n *yaml.Node) {
	text := r.query(n)
	if text == "" {
		return
	}
	switch start, f := parseStart(text); {
	case f != nil:
		r.refuse(n, f)
	case start.Token != "":
		*v.target = start.Token
	default:
		*v.target = time.Unix(int64(start.Time.T), 0).UTC().Format(time.RFC3339)
	}
}

func (v startPoint) write() *yaml.Node { return textNode(*v.target) }

func (startPoint) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "object"}}
}

var (
	date          = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	compactOffset = regexp.MustCompile(`([+-]\d\d)(\d\d)$`)
	zoneless      = regexp.MustCompile(`^\d{4}-\d\d-\d\d(T[\d:.]+)?$`)
)

// ParseStart reads a time or a resume token, as `startAt` takes them.
func ParseStart(text string) (*Start, error) {
	start, f := parseStart(strings.TrimSpace(text))
	if f != nil {
		return nil, Problems{{Message: f.message, Fix: f.fix}}
	}
	return start, nil
}

func parseStart(text string) (*Start, *fault) {
	if date.MatchString(text) {
		return startAtTime(text)
	}
	if start := startAtToken(text); start != nil {
		return start, nil
	}
	// Debezium's offsets hold the token's BSON in base64.
	token, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		token, err = shell.ParseDocument(text)
	}
	if err == nil && bson.Raw(token).Validate() == nil {
		data, _ := bson.Raw(token).Lookup("_data").StringValueOK()
		if start := startAtToken(data); start != nil {
			return start, nil
		}
	}
	return nil, &fault{
		"this is neither a time nor a resume token",
		"write a time like 2026-03-01T09:00:00Z, a token's _data, or the resume_token of a Debezium offset",
	}
}

func startAtTime(text string) (*Start, *fault) {
	text = strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "")
	at, err := time.Parse(time.RFC3339, compactOffset.ReplaceAllString(strings.Replace(text, "UTC", "Z", 1), "$1:$2"))
	switch {
	case zoneless.MatchString(text):
		return nil, &fault{"a time without a zone is ambiguous", "write it in full, ending in Z for UTC or in an offset, like " + date.FindString(text) + "T09:00:00+01:00"}
	case err != nil:
		return nil, &fault{"this is not an RFC 3339 time", "write it like 2026-03-01T09:00:00Z"}
	case at.Unix() <= 0 || at.Unix() > math.MaxUint32:
		return nil, &fault{"the oplog's times run from 1970 to 2106", "check the year"}
	}
	return &Start{Time: bson.Timestamp{T: uint32(at.Unix())}}, nil
}

// startAtToken returns nil unless data is a token's hex, which begins with the mark of a timestamp and its cluster time.
func startAtToken(data string) *Start {
	const timestampMark, shortest = 0x82, 10
	token, err := hex.DecodeString(data)
	if err != nil || len(token) < shortest || token[0] != timestampMark {
		return nil
	}
	return &Start{Time: timestamp(binary.BigEndian.Uint64(token[1:])), Token: strings.ToUpper(data)}
}

func timestamp(packed uint64) bson.Timestamp {
	return bson.Timestamp{T: uint32(packed >> 32), I: uint32(packed)}
}

func (c *compiler) start() {
	const opTime = "capture.start.op.time"
	// A count of seconds, or of any part of one, since 1970 unpacks to a time before this.
	const earliest = 1_000_000_000
	packed := c.number(opTime)
	switch at := timestamp(uint64(packed)); {
	case packed < 0:
		if c.StartAt != "" {
			c.Start, _ = parseStart(c.StartAt) // reading has checked it
		}
	case c.StartAt != "":
		c.refuse(propertyKey(opTime), &fault{"startAt is set too", fixKeepOne})
	case at.T < earliest:
		c.refuse(propertyKey(opTime), &fault{"this is not a BSON timestamp, which is seconds × 2^32 + increment", "use startAt, which takes a time"})
	case c.Snapshot.Mode != NoData:
		c.note(propertyKey(opTime), &fault{"has no effect, as the listener starts with a snapshot", "to start there with no snapshot, use startAt"})
	default:
		c.Start = &Start{Time: at}
	}
}
