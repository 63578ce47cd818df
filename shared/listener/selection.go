package listener

import (
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Selection says which collections a listener captures. They are never MongoDB's own.
type Selection struct {
	// names is the whole selection, sorted, when it is not nil.
	names []namespace.Name
	// database is the only one, in this letter case, when it is not empty.
	database string
	// reach holds the only databases, in any letter case, when it is not nil.
	reach                  []string
	databases, collections nameList
}

// Includes reports whether a collection is captured. It may run patterns, so keep its answer rather than ask for each event.
func (s Selection) Includes(ns namespace.Name) bool {
	if s.names != nil {
		_, found := slices.BinarySearch(s.names, ns)
		return found
	}
	database := ns.Database()
	return !ns.Internal() &&
		(s.database == "" || s.database == database) &&
		(s.reach == nil || containsFold(s.reach, database)) &&
		s.databases.admits(database) && s.collections.admits(string(ns))
}

// Named returns the exact set, sorted, when the listener names its collections one by one.
func (s Selection) Named() ([]namespace.Name, bool) { return slices.Clone(s.names), s.names != nil }

// Databases returns those that the selection can reach, sorted, or false when it may be any.
// One that comes from Debezium's lists is spelled as it is there, and stands for every letter case of its name.
func (s Selection) Databases() ([]string, bool) {
	databases := slices.Clone(s.reach)
	if s.database != "" {
		databases = []string{s.database}
	}
	if s.names != nil {
		databases = nil
		for _, name := range s.names {
			databases = append(databases, name.Database())
		}
	}
	slices.Sort(databases)
	return slices.Compact(databases), databases != nil
}

// String describes the selection to a person.
func (s Selection) String() string {
	if s.names != nil {
		return summary(s.names)
	}
	text := "every collection"
	if s.collections.includes() {
		text = "collections matching " + summary(s.collections.entries)
	}
	switch databases, bounded := s.Databases(); {
	case bounded:
		text += " in " + summary(databases)
	case s.databases.includes():
		text += " in databases matching " + summary(s.databases.entries)
	case s.databases.exclude:
		text += " in databases not matching " + summary(s.databases.entries)
	default:
		text += " in every database"
	}
	if s.collections.exclude {
		text += ", except those matching " + summary(s.collections.entries)
	}
	return text
}

// maxSummarised is how many names a description or a message holds.
const maxSummarised = 20

func summary[T ~string](names []T) string { return namespace.List(names, maxSummarised) }

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
