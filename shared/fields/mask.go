package fields

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

const (
	excludeProperty = "field.exclude.list"
	renamesProperty = "field.renames"
)

// Mask is Debezium's field.exclude.list and field.renames. It is immutable, and the zero Mask does nothing.
type Mask struct {
	rules []rule
}

// MaskError is a fault in one entry of a property.
type MaskError struct {
	Property, Message, Fix string
}

// rule is one entry: an exclusion, or a rename if it has a new name.
type rule struct {
	// subject is "database.collection.path", as written.
	subject    string
	namespaces *regexp.Regexp
	path, name string
}

// ParseMask reads the two properties: comma-separated lists of db.collection.path and db.collection.path:newName.
func ParseMask(exclude, renames string) (Mask, []MaskError) {
	var mask Mask
	var faults []MaskError
	for _, list := range []struct{ property, entries string }{{excludeProperty, exclude}, {renamesProperty, renames}} {
		for entry := range strings.SplitSeq(strings.ReplaceAll(list.entries, "\n", ","), ",") {
			if entry = strings.TrimSpace(entry); entry == "" {
				continue
			}
			r, message, fix := parseRule(entry, list.property == renamesProperty)
			if message != "" {
				faults = append(faults, MaskError{list.property, fmt.Sprintf("%q %s", entry, message), fix})
				continue
			}
			mask.rules = append(mask.rules, r)
		}
	}
	return mask, faults
}

func parseRule(entry string, renames bool) (r rule, message, fix string) {
	r.subject = entry
	if renames {
		subject, name, _ := strings.Cut(entry, ":")
		r.subject, r.name = strings.TrimSpace(subject), strings.TrimSpace(name)
		if r.name == "" {
			return r, "has no new name", "write database.collection.field:newName"
		}
		if strings.ContainsAny(r.name, ".:*\x00") {
			return r, "has a new name that is not one plain name", "give the last name alone, as in shop.users.address.zip:postcode"
		}
	}
	names := strings.Split(r.subject, ".")
	if len(names) < 3 || slices.Contains(names[:2], "") {
		return r, "does not name a database, a collection and a field", "write database.collection.field; * stands for any database or collection"
	}
	if message, fix = checkPath(names[2:]); message != "" {
		return r, message, fix
	}
	r.path = strings.Join(names[2:], ".")
	var err error
	if r.namespaces, err = regexp.Compile(`(?is)^` + glob(names[0]) + `\.` + glob(names[1]) + `$`); err != nil {
		return r, "is not valid text", "save the file as UTF-8"
	}
	return r, "", ""
}

// glob turns a name, in which * is any text and | parts alternatives, into a regular expression.
func glob(name string) string {
	return "(?:" + strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(name)) + ")"
}

// pathIn returns the rule's path in a collection, or "" if it does not apply there. Debezium reaches a collection
// with a dot in its name only through a wildcard; spelling the name out works too, or its fields would leak.
func (r rule) pathIn(ns namespace.Name) string {
	if n := len(ns); n < len(r.subject) && r.subject[n] == '.' && strings.EqualFold(r.subject[:n], string(ns)) {
		return r.subject[n+1:]
	}
	if r.namespaces.MatchString(string(ns)) {
		return r.path
	}
	return ""
}

// plan is what a Mask does to one collection.
type plan struct {
	ns      namespace.Name
	hidden  Projection
	renames []rename
}

func (m Mask) plan(ns namespace.Name) *plan {
	p := &plan{ns: ns}
	for _, r := range m.rules {
		switch path := r.pathIn(ns); {
		case path == "":
		case r.name == "":
			p.hidden.exclude = append(p.hidden.exclude, path)
		default:
			parent := path[:strings.LastIndexByte(path, '.')+1]
			p.renames = append(p.renames, rename{path: path, name: r.name, target: parent + r.name})
		}
	}
	return p
}
