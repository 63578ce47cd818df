package listener

import (
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

const fixNameDatabase = "put the database in the connection's URI, as in mongodb://host/shop, or write collections as shop.orders"

func (c *compiler) selection() {
	known := len(*c.reader.problems)
	s := &c.Selection
	s.databases, s.collections = c.includeOrExclude("database"), c.includeOrExclude("collection")
	s.reach = reach(s.databases, s.collections)
	scoped := c.scope()
	switch {
	case len(*c.reader.problems) > known:
		c.namedCollections()
	case len(c.Collections) > 0:
		c.narrow("collections", c.namedCollections())
	case s.names != nil:
		target := s.names
		s.names = nil
		c.narrow(propertyKey("capture.target"), target)
	case scoped || s.databases.includes() || s.collections.includes():
		c.checkReach()
	case c.anyDatabase:
	case c.database == "":
		c.refuse("collections", &fault{"the listener names no collections, and its connection no database", fixNameDatabase})
	default:
		s.database = c.database
		c.checkReach()
	}
}

// scope applies capture.scope, and reports whether it is set.
func (c *compiler) scope() bool {
	key, scope, target := propertyKey("capture.target"), c.text("capture.scope"), namespace.Name(c.text("capture.target"))
	switch {
	case scope == "" || scope == "deployment":
		c.needs("capture.scope: database or collection", "capture.target")
	case target == "":
		c.refuse(propertyKey("capture.scope"), faultf("set capture.target", "the scope is one %s, but none is named", scope))
	case scope == "database" && checkDatabase(string(target)) != nil:
		c.refuse(key, checkDatabase(string(target)))
	case scope == "database":
		c.Selection.database = string(target)
	case checkNamespace(target) != nil:
		c.refuse(key, checkNamespace(target))
	default:
		c.Selection.names = []namespace.Name{target}
	}
	return scope != ""
}

// namedCollections returns the full names in `collections`, or nil if they are not all known.
func (c *compiler) namedCollections() []namespace.Name {
	var names []namespace.Name
	for _, entry := range c.Collections {
		name, f := namespace.Name(entry), (*fault)(nil)
		switch {
		case strings.Contains(entry, "."):
			f = checkNamespace(name)
		case c.anyDatabase:
			if f = checkNamespace(namespace.Join("db", entry)); f == nil {
				continue
			}
		case c.database == "":
			f = faultf(fixNameDatabase, "%s has no database, and the connection names none", quote(entry))
		default:
			name = namespace.Join(c.database, entry)
			f = checkNamespace(name)
		}
		if f != nil {
			c.refuse("collections", f, entry)
			continue
		}
		if strings.Contains(entry, "*") {
			c.note("collections", faultf("for a pattern, use the property collection.include.list", "the * in %s is taken as part of the name", quote(entry)), entry)
		}
		names = append(names, name)
	}
	if len(names) < len(c.Collections) {
		return nil
	}
	return names
}

// narrow makes the selection those of the names that the scope and the lists admit.
func (c *compiler) narrow(key string, names []namespace.Name) {
	if names == nil {
		return
	}
	slices.Sort(names)
	var kept, dropped []namespace.Name
	for _, name := range slices.Compact(names) {
		if c.Selection.Includes(name) {
			kept = append(kept, name)
		} else {
			dropped = append(dropped, name)
		}
	}
	f := faultf("check capture.scope and the include and exclude lists", "the properties leave out %s", summary(dropped))
	if c.Selection.names = kept; kept == nil {
		f.message += ", so nothing is captured"
		c.refuse(key, f)
	} else if dropped != nil {
		c.note(key, f)
	}
}

// checkReach refuses a selection that no database can be in.
func (c *compiler) checkReach() {
	s := c.Selection
	if s.database != "" && checkDatabase(s.database) != nil {
		c.refuse("collections", faultf(fixNameDatabase, "the connection's database, %s, cannot be captured", quote(s.database)))
	} else if s.reach != nil && len(s.reach) == 0 || s.database != "" && (!s.databases.admits(s.database) || s.reach != nil && !containsFold(s.reach, s.database)) {
		c.refuse("properties", &fault{"no database is left to capture", "check capture.scope and the include and exclude lists"})
	}
}

func checkDatabase(name string) *fault {
	const longest = 63
	if name == "" || len(name) > longest || strings.ContainsAny(name, "/\\. \"$\x00") {
		return faultf(`a database's name has 1 to 63 bytes, and no space or / \ . " $`, "%s is not a database's name", quote(name))
	}
	if namespace.Join(name, "").Internal() {
		return faultf("name one of your own", "%s is MongoDB's own database, which is never captured", name)
	}
	return nil
}

func checkNamespace(name namespace.Name) *fault {
	const longest = 255
	collection := name.Collection()
	switch {
	case collection == "":
		return faultf("write it like shop.orders", "%s names no collection", quote(string(name)))
	case checkDatabase(name.Database()) != nil:
		return checkDatabase(name.Database())
	case len(name) > longest || strings.ContainsAny(collection, "$\x00"):
		return faultf("a full name has at most 255 bytes, and no $", "%s is not a collection's name", quote(collection))
	case name.Internal():
		return faultf("name one of your own", "%s is MongoDB's own collection, which is never captured", quote(collection))
	}
	return nil
}
