package listener

import "strings"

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
