// Package namespace names a MongoDB collection as "database.collection".
package namespace

import (
	"fmt"
	"strings"
)

// Name is "database.collection". The first dot ends the database; a collection may hold more.
type Name string

// Join names a collection in a database.
func Join(database, collection string) Name { return Name(database + "." + collection) }

// Database is the part before the first dot.
func (n Name) Database() string {
	database, _, _ := strings.Cut(string(n), ".")
	return database
}

// Collection is the part after the first dot.
func (n Name) Collection() string {
	_, collection, _ := strings.Cut(string(n), ".")
	return collection
}

// Internal reports whether the collection is one of MongoDB's own, which no listener captures.
func (n Name) Internal() bool {
	switch n.Database() {
	case "admin", "config", "local":
		return true
	}
	return strings.HasPrefix(n.Collection(), "system.")
}

// List writes up to limit names, or patterns for them, for a person, and counts the rest.
func List[T ~string](names []T, limit int) string {
	var shown []string
	for _, name := range names[:min(len(names), limit)] {
		shown = append(shown, string(name))
	}
	if more := len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
