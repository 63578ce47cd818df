package cursor

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Token is the _data of a resume token: hex that sorts in event order and begins with the cluster time.
// The empty token is before all others.
type Token string

// MaxTokenLength bounds a token, which otherwise grows with the document's _id. What is cut off tells apart only
// changes on different shards at one cluster time whose keys agree in their first 2,000 bytes.
const MaxTokenLength = 4096

const (
	timeStart = len("82")
	timeEnd   = timeStart + 16
)

// Before is a token that sorts before every change at t, and after every earlier one.
func Before(t bson.Timestamp) Token { return Token(fmt.Sprintf("82%08X%08X", t.T, t.I)) }

// After is a token that sorts after every change at t, and before every later one.
func After(t bson.Timestamp) Token {
	if t.I == math.MaxUint32 {
		return Before(bson.Timestamp{T: t.T + 1})
	}
	return Before(bson.Timestamp{T: t.T, I: t.I + 1})
}

// Clip makes a resume token's _data comparable with stored tokens.
func Clip[T ~string | ~[]byte](data T) T { return unversioned(data[:min(len(data), MaxTokenLength)]) }

// ClusterTime is the time that the token begins with, or zero.
func (t Token) ClusterTime() bson.Timestamp {
	if len(t) < timeEnd {
		return bson.Timestamp{}
	}
	n, _ := strconv.ParseUint(string(t[timeStart:timeEnd]), 16, 64) // zero for what is no token
	return bson.Timestamp{T: uint32(n >> 32), I: uint32(n)}
}

// Time is the token's cluster time, to the second.
func (t Token) Time() time.Time { return time.Unix(int64(t.ClusterTime().T), 0).UTC() }

// Covers reports whether the change with the given token is at or before t.
func (t Token) Covers(change []byte) bool {
	if same, applies := t.acrossVersions(change); applies {
		return same
	}
	return string(change) <= string(t)
}
