package fields

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

var (
	// wholeEnvelope is what * stands for.
	wholeEnvelope = []string{"before", "after", "updateDescription", "source", "op", "ts_ms", "transaction"}
	// deltaParts may be named inside updateDescription, or alone.
	deltaParts = []string{"removedFields", "updatedFields", "truncatedArrays"}
	// parts lists the names that the envelope itself defines, under their parent; "" is the top.
	parts = map[string][]string{
		"":                  slices.Concat(wholeEnvelope, deltaParts, []string{"ts_us", "ts_ns", "schema"}),
		"updateDescription": slices.Concat(deltaParts, []string{"disambiguatedPaths"}),
		"transaction":       {"id", "total_order", "data_collection_order"},
		"source": {
			"version", "connector", "name", "ts_ms", "snapshot", "db", "sequence", "ts_us", "ts_ns", "collection", "ord",
			"lsid", "txnNumber", "wallTime",
		},
	}
	// documents are the fields that hold the user's own names.
	documents = []string{"before", "after", "updatedFields", "updateDescription.updatedFields"}
	// subscript matches the ways in which JSON paths step into an array: [], [*] and [2].
	subscript = regexp.MustCompile(`\[(\*?|\d+)\]`)
)

// Selection is a listener's `fields`. It is immutable, and the zero Selection is the default: after.
type Selection struct {
	// Both hold full paths, with the envelope's names in their proper case.
	include, exclude []string
}

// EntryError is a fault in the entry at Index.
type EntryError struct {
	Index        int
	Message, Fix string
}

// ParseSelection reads entries such as "*", "op", "after.address.city" and "-after.card".
func ParseSelection(entries []string) (Selection, []EntryError) {
	var s Selection
	var faults []EntryError
	for i, entry := range entries {
		text, excluded := strings.CutPrefix(strings.TrimSpace(entry), "-")
		path, message, fix := parseEntry(strings.TrimSpace(text))
		if message == "" && path == "*" && excluded {
			message, fix = "excludes everything", "list the fields to keep instead"
		}
		switch {
		case message != "":
			faults = append(faults, EntryError{i, fmt.Sprintf("%q %s", entry, message), fix})
		case excluded:
			s.exclude = append(s.exclude, spellings(path)...)
		case path == "*":
			s.include = append(s.include, wholeEnvelope...)
		default:
			s.include = append(s.include, path)
		}
	}
	return s, faults
}

// spellings returns both names of a path in a part of updateDescription, so that excluding one excludes the other.
func spellings(path string) []string {
	alone := strings.TrimPrefix(path, "updateDescription.")
	if part, _, _ := strings.Cut(alone, "."); slices.Contains(deltaParts, part) {
		return []string{alone, "updateDescription." + alone}
	}
	return []string{path}
}

func parseEntry(text string) (path, message, fix string) {
	if text == "" {
		return "", "names no field", "remove it, or name a field such as after"
	}
	names := strings.Split(subscript.ReplaceAllStringFunc(text, func(s string) string {
		return strings.TrimSuffix("."+strings.Trim(s, "[*]"), ".")
	}), ".")
	if strings.EqualFold(names[0], "payload") {
		names = names[1:]
	}
	if len(names) > 0 && names[len(names)-1] == "*" {
		names = names[:len(names)-1]
	}
	if len(names) == 0 {
		return "*", "", ""
	}
	if message, fix = checkPath(names); message != "" {
		return "", message, fix
	}
	for i, name := range names {
		parent := strings.Join(names[:i], ".")
		if slices.Contains(documents, parent) {
			break
		}
		known := parts[parent]
		if known == nil {
			return "", "goes inside " + parent + ", which has no fields", "write " + parent
		}
		at := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		if at < 0 {
			return "", "is not a field of the event", unknownFix(names, i, known)
		}
		names[i] = known[at]
	}
	return strings.Join(names, "."), "", ""
}

// unknownFix suggests what to write when names[at] is none of known.
func unknownFix(names []string, at int, known []string) string {
	with := func(name string) string {
		return strings.Join(slices.Concat(names[:at], []string{name}, names[at+1:]), ".")
	}
	nearest, found := suggest.Nearest(names[at], known)
	switch {
	case at == 0 && strings.EqualFold(names[0], "fullDocument"):
		return "write " + with("after")
	case at == 0 && strings.EqualFold(names[0], "fullDocumentBeforeChange"):
		return "write " + with("before")
	case found:
		return "did you mean " + with(nearest) + "?"
	case at == 0:
		return "for a field of the document, write after." + strings.Join(names, ".")
	}
	return names[at-1] + " has " + strings.Join(known, ", ")
}

func (s Selection) included() []string {
	if len(s.include) == 0 {
		return []string{"after"}
	}
	return s.include
}

// Keeps reports whether any of a top-level field reaches the record. The parts of updateDescription count wherever
// they are written: inside it, or at the top.
func (s Selection) Keeps(field string) bool {
	if field == "updateDescription" && slices.ContainsFunc(deltaParts, s.Writes) {
		return true
	}
	return slices.ContainsFunc(spellings(field), s.Writes)
}

// Writes reports whether the record has a member at this very path of the envelope, such as "op" or "source.db".
func (s Selection) Writes(field string) bool {
	if inner := parts[field]; inner != nil && field != "" {
		return slices.ContainsFunc(inner, func(part string) bool { return s.Writes(field + "." + part) })
	}
	return !covers(s.exclude, field) && (covers(s.included(), field) || len(inside(s.included(), field)) > 0)
}

// Projection returns what is kept of before, after, updatedFields or updateDescription.updatedFields.
func (s Selection) Projection(field string) Projection {
	p := Projection{exclude: inside(s.exclude, field)}
	if field == "before" {
		p.exclude = append(p.exclude, s.Hidden().exclude...)
	}
	if !covers(s.included(), field) {
		p.include = inside(s.include, field)
	}
	return p
}

// Hidden returns what is excluded from after, which must stay out of the delta and the document key as well.
func (s Selection) Hidden() Projection { return Projection{exclude: inside(s.exclude, "after")} }

// covers reports whether field is at or below one of paths.
func covers(paths []string, field string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(field+".", path+".") })
}

// inside returns the paths that lie below field, relative to it.
func inside(paths []string, field string) []string {
	var inner []string
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, field+"."); ok {
			inner = append(inner, rest)
		}
	}
	return inner
}
