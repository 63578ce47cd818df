// Package fields drops, keeps and renames parts of BSON documents, for a listener's `fields` key and for Debezium's
// field.exclude.list and field.renames.
//
// A path is field names joined by dots. It passes through arrays at any depth without naming a position. A field
// whose own name holds dots counts as the path that it spells, because MongoDB writes the two alike in an update.
package fields

import (
	"bytes"
	"slices"
	"strings"
)

// match is how a path lies against one key.
type match struct {
	// covers says that the key is at or below the path. Then key[start:end] is the path's last name.
	covers     bool
	start, end int
	// rest is what remains of the path inside the key's value, when the key is above the path.
	rest string
	// unnumbered is rest with the numbers put back that the key ended on, since they may have been array positions.
	unnumbered string
}

// compare lays path against key. With positions, as in an update's paths, a number after the first name may be an
// array position, and is stepped over unless the path names it.
func compare(path string, key []byte, positions bool) match {
	if len(key) == 0 || key[0] != path[0] {
		return match{}
	}
	unnumbered := path
	for start := 0; start <= len(key); {
		end := len(key)
		if dot := bytes.IndexByte(key[start:], '.'); dot >= 0 {
			end = start + dot
		}
		step := key[start:end]
		position := positions && start > 0 && isNumber(step)
		name, rest, more := strings.Cut(path, ".")
		switch {
		case name != string(step):
			if !position {
				return match{}
			}
		case !more:
			return match{covers: true, start: start, end: end}
		case position:
			path = rest
		default:
			path, unnumbered = rest, rest
		}
		start = end + 1
	}
	return match{rest: path, unnumbered: unnumbered}
}

func isNumber(name []byte) bool {
	return len(name) > 0 && !slices.ContainsFunc(name, func(c byte) bool { return c < '0' || c > '9' })
}

// checkPath says what is wrong with the names of a path inside a document, if anything.
func checkPath(names []string) (message, fix string) {
	for _, name := range names {
		switch {
		case name == "":
			return "has an empty name in it", "remove the extra dot"
		case strings.Contains(name, "*"):
			return "has a wildcard in a field's name", "name each field; a path goes through arrays by itself"
		case strings.ContainsRune(name, 0):
			return "has a NUL character, which no field's name can hold", "remove it"
		}
	}
	return "", ""
}
