package failures

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxIdentity is the length beyond which a key is compared by its hash.
const maxIdentity = 128

// appendKey writes a key so that equal keys are equal bytes, however a subscriber's JSON library wrote them.
func appendKey(dst []byte, key gjson.Result) []byte {
	start := len(dst)
	if dst = appendValue(dst, key, 0); len(dst)-start > maxIdentity {
		sum := sha256.Sum256(dst[start:])
		dst = append(append(dst[:start], '#'), sum[:]...)
	}
	return dst
}

func sameKey(a, b []byte) bool {
	return bytes.Equal(appendKey(nil, parse(a)), appendKey(nil, parse(b)))
}

// maxDepth is beyond what MongoDB stores. It bounds the work on a key that is made up.
const maxDepth = 256

func appendValue(dst []byte, value gjson.Result, depth int) []byte {
	switch {
	case value.Type == gjson.String:
		return appendText(dst, value.Str)
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		return append(strconv.AppendFloat(dst, value.Num, 'f', -1, 64), ';')
	case value.Type != gjson.JSON || depth > maxDepth:
		return append(append(dst, value.Raw...), ';')
	}
	dst = append(dst, value.Raw[0])
	bounds := append(make([]int, 0, 8), len(dst))
	for name, member := range value.ForEach {
		dst = appendValue(appendText(dst, name.Str), member, depth+1)
		bounds = append(bounds, len(dst))
	}
	if value.IsObject() && len(bounds) > 2 { // some libraries reorder members
		members := make([][]byte, len(bounds)-1)
		for i := range members {
			members[i] = dst[bounds[i]:bounds[i+1]]
		}
		slices.SortFunc(members, bytes.Compare)
		copy(dst[bounds[0]:], bytes.Join(members, nil))
	}
	return append(dst, ')')
}

func appendText(dst []byte, text string) []byte {
	return append(append(strconv.AppendInt(dst, int64(len(text)), 10), '"'), text...)
}

// A record goes by two names: its namespace with its key, and its namespace with its trace key.

func appendKeyName(dst []byte, ns string) []byte { return append(append(dst, ns...), 0, 'k') }

func appendTraceName(dst []byte, ns, traceKey string) []byte {
	return append(append(append(dst, ns...), 0, 't'), traceKey...)
}

// names are those of the entry's record.
func (e *entry) names() []string {
	names := []string{string(append(appendKeyName(nil, e.NS), e.Identity...))}
	if e.TraceKey != "" {
		names = append(names, string(appendTraceName(nil, e.NS, e.TraceKey)))
	}
	return names
}
