package listener

import (
	"errors"
	"regexp"
	regexpsyntax "regexp/syntax"
	"strings"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// nameList is one of Debezium's include or exclude lists. Its entries match whole names, in any letter case.
// The zero nameList admits every name.
type nameList struct {
	entries []string
	exclude bool
	// literals holds a literal list in lower case, and pattern any other.
	literals map[string]bool
	pattern  *regexp.Regexp
}

func (l nameList) includes() bool { return l.entries != nil && !l.exclude }

func (l nameList) admits(name string) bool {
	switch {
	case l.pattern != nil:
		return l.pattern.MatchString(name) != l.exclude
	case l.literals != nil:
		return l.literals[strings.ToLower(name)] != l.exclude
	}
	return true
}

// includeOrExclude compiles whichever of the two lists of databases, or of collections, is set.
func (c *compiler) includeOrExclude(kind string) nameList {
	literal := c.text("filters.match.mode") == "literal"
	include, exclude := c.nameList(kind+".include.list", literal), c.nameList(kind+".exclude.list", literal)
	if exclude.entries == nil {
		return include
	}
	if include.entries != nil {
		c.refuse(propertyKey(kind+".exclude.list"), &fault{kind + ".include.list is set too", fixKeepOne})
	}
	exclude.exclude = true
	return exclude
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

func (c *compiler) nameList(property string, literal bool) nameList {
	key, list := propertyKey(property), nameList{entries: splitList(c.text(property), !literal)}
	if list.entries == nil {
		return list
	}
	if len(list.entries) > maxEntries {
		c.refuse(key, tooMany(maxEntries))
		return nameList{}
	}
	for _, entry := range list.entries {
		if strings.Contains(property, "collection") && plainName.MatchString(entry) {
			c.refuse(key, faultf("put its database and a dot in front", "%s can match nothing, as this list is matched against db.collection", quote(entry)))
		}
	}
	if literal {
		list.literals = make(map[string]bool, len(list.entries))
		for _, entry := range list.entries {
			list.literals[strings.ToLower(entry)] = true
		}
		return list
	}
	if c.patternBytes += len(c.text(property)); c.patternBytes > maxPatternBytes {
		c.refuse(key, &fault{"the file has more than 1 MiB of patterns", "split it, and apply each part"})
		return nameList{}
	}
	var faults []*fault
	list.pattern, faults = compilePatterns(list.entries)
	for _, f := range faults {
		c.refuse(key, f)
	}
	return list
}

var javaOnly = regexp.MustCompile(`\(\?<?[=!>]|\\[1-9k]|[*+?}]\+`)

// compilePatterns joins the entries into one pattern, whose size is bounded by theirs.
func compilePatterns(entries []string) (*regexp.Regexp, []*fault) {
	const longest, stepsPerByte, spareSteps = 1024, 4, 5000
	tooLarge := &fault{"the patterns are too large", "keep each under 1024 bytes, and use * or + in place of large counts"}
	var faults []*fault
	groups, budget := make([]string, len(entries)), spareSteps
	for i, entry := range entries {
		if len(entry) > longest {
			return nil, append(faults, tooLarge)
		}
		groups[i] = "(?:" + entry + ")"
		parsed, err := regexpsyntax.Parse(entry, regexpsyntax.Perl)
		if err != nil {
			faults = append(faults, patternFault(entry, err))
			continue
		}
		program, err := regexpsyntax.Compile(parsed.Simplify())
		if err != nil {
			return nil, append(faults, tooLarge)
		}
		if budget += stepsPerByte*len(entry) - len(program.Inst); budget < 0 {
			return nil, append(faults, tooLarge)
		}
	}
	if faults != nil {
		return nil, faults
	}
	pattern, err := regexp.Compile(`(?is)^(?:` + strings.Join(groups, "|") + `)$`)
	if err != nil {
		return nil, []*fault{{"the patterns cannot be joined", `end each \Q with \E`}}
	}
	return pattern, nil
}

func patternFault(entry string, err error) *fault {
	if javaOnly.MatchString(entry) {
		return faultf("write it without, or use the opposite list", "%s has a look-around, a back-reference or a possessive repeat, which RE2 patterns lack", quote(entry))
	}
	cause := "it does not parse"
	if syntax, ok := errors.AsType[*regexpsyntax.Error](err); ok {
		cause = string(syntax.Code)
	}
	return faultf(`write .* for any text and \, for a comma, or set filters.match.mode: literal`, "%s is not a regular expression: %s", quote(entry), cause)
}

// splitList splits at commas. Among patterns, a comma after a backslash is part of the entry.
func splitList(text string, patterns bool) []string {
	const hiddenComma = "\xff" // never in UTF-8
	if patterns {
		text = strings.NewReplacer(`\\`, `\\`, `\,`, hiddenComma).Replace(text)
	}
	var entries []string
	for entry := range strings.SplitSeq(text, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, strings.ReplaceAll(entry, hiddenComma, ","))
		}
	}
	return entries
}

// reach returns the only databases that the two lists admit, or nil if an include list does not plainly name them.
func reach(databases, collections nameList) []string {
	named := collections.plainDatabases("")
	if named == nil {
		named = databases.plainDatabases(`\.`)
	}
	if named == nil {
		return nil
	}
	kept, seen := []string{}, map[string]bool{}
	for _, name := range named {
		if lower := strings.ToLower(name); !seen[lower] && databases.admits(name) && !namespace.Join(name, "").Internal() {
			seen[lower], kept = true, append(kept, name)
		}
	}
	return kept
}

// leadingName is a database's name at the start of a pattern, with the dot after it, escaped or not.
var leadingName = regexp.MustCompile(`^\^?((?:[\w-]|\\-)+)\$?(?:\\\.|\[\.\]|\.)`)

// plainDatabases returns the database of each entry of an include list, or nil if one may match several.
// The suffix makes a pattern for a database read like the start of one for a collection.
func (l nameList) plainDatabases(suffix string) []string {
	if !l.includes() {
		return nil
	}
	names := make([]string, len(l.entries))
	for i, entry := range l.entries {
		if l.literals != nil {
			names[i] = namespace.Name(entry).Database()
			continue
		}
		entry += suffix
		match := leadingName.FindStringSubmatch(entry)
		if match == nil || suffix != "" && match[0] != entry {
			return nil
		}
		// Every match must begin with the name and its dot, which is not so for shop.* or for shop\.a|crm\.b.
		names[i] = strings.ReplaceAll(match[1], `\`, "")
		pattern, err := regexp.Compile(names[i] + `\.` + entry[len(match[0]):])
		if err != nil {
			return nil
		}
		if prefix, _ := pattern.LiteralPrefix(); !strings.HasPrefix(prefix, names[i]+".") {
			return nil
		}
	}
	return names
}
