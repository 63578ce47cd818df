package listener

import "strings"

// Support is what becomes of a property.
type Support int

// A property is honoured, accepted with a note, or refused.
const (
	Honoured Support = iota
	NoEffect
	Refused
)

// Property is one row of the table of Debezium's properties.
type Property struct {
	// Names are those that the row covers. One that ends in * stands for all that begin so.
	Names   []string
	Support Support
	// Default is the value when it is not set. It is the one value of a refused property that is accepted.
	Default string
	// Text is an honoured property's meaning, or why another is not honoured, in Markdown.
	Text string
	// Fix is what to do instead of a refused property.
	Fix string

	spelling spelling
}

type section struct {
	title string
	rows  []Property
}

func honoured(name, byDefault string, s spelling, meaning string) Property {
	return Property{Names: []string{name}, Support: Honoured, Default: byDefault, Text: meaning, spelling: s}
}

func noEffect(reason string, names ...string) Property {
	return Property{Names: names, Support: NoEffect, Text: reason, spelling: asList}
}

func refused(reason, fix string, names ...string) Property {
	return Property{Names: names, Support: Refused, Text: reason, Fix: fix, spelling: asList}
}

func (p Property) unless(harmless string) Property {
	p.Default = harmless
	return p
}

// LookupProperty finds the row for a property's name, in any letter case.
func LookupProperty(name string) (Property, bool) {
	if _, p := findProperty(name); p != nil {
		return *p, true
	}
	return Property{}, false
}

// exactNames and families are the table's names without and with a *.
var rowsByName, exactNames, families = indexTable()

func indexTable() (rows map[string]*Property, exact, families []string) {
	rows = map[string]*Property{}
	for _, s := range table {
		for i, row := range s.rows {
			for _, name := range row.Names {
				if rows[name] = &s.rows[i]; strings.HasSuffix(name, "*") {
					families = append(families, name)
				} else {
					exact = append(exact, name)
				}
			}
		}
	}
	return rows, exact, families
}

// findProperty returns a name as it is stored, and its row or nil.
func findProperty(name string) (string, *Property) {
	const serverPrefix = "debezium.source."
	if name = strings.TrimSpace(name); hasPrefixFold(name, serverPrefix) {
		name = name[len(serverPrefix):]
	}
	if lower := strings.ToLower(name); rowsByName[lower] != nil {
		return lower, rowsByName[lower]
	}
	for _, family := range families {
		// What follows keeps its case, as it may be a collection's name.
		if prefix := strings.TrimSuffix(family, "*"); hasPrefixFold(name, prefix) {
			return prefix + name[len(prefix):], rowsByName[family]
		}
	}
	return name, nil
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func propertyKey(name string) string { return "properties." + name }

// HonouredProperties names the properties that have an effect, for a form to suggest.
func HonouredProperties() (names []string) {
	for _, section := range table {
		for _, row := range section.rows {
			if name := row.Names[0]; row.Support == Honoured && name != connectionString && !strings.HasSuffix(name, "*") {
				names = append(names, name)
			}
		}
	}
	return names
}
