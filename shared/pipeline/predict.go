package pipeline

import (
	"cmp"
	"regexp"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A verdict says whether a filter matches every event of some sort, some, or none. Their order makes "and" the
// minimum and "or" the maximum.
type verdict int

const (
	never verdict = iota - 1
	maybe
	always
)

func verdictOf(matches bool) verdict {
	if matches {
		return always
	}
	return never
}

// A sketch is the little that is known of an event beforehand: its operation, and the fields that it lacks.
type sketch struct {
	operation string
	lacks     []string
}

// value returns what is at a path, with "" for nothing.
func (e sketch) value(path string) (value string, known bool) {
	if path == operationType {
		return e.operation, true
	}
	return "", slices.Contains(e.lacks, root(path))
}

func (e sketch) matches(filter bson.RawValue) verdict {
	all := always
	for _, f := range fieldsOf(filter) {
		result := maybe
		if value, known := e.value(f.path); known {
			result = meets(value, f.value)
		} else if f.path == "$expr" {
			result = e.satisfies(f.value)
		} else if branches := f.branches(); branches != nil {
			result = combine(f.path, branches, e.matches)
		}
		all = min(all, result)
	}
	return all
}

// combine joins the operands' verdicts as a logical operator does.
func combine(operator string, operands []bson.RawValue, judge func(bson.RawValue) verdict) verdict {
	all, some := always, never
	for _, operand := range operands {
		result := judge(operand)
		all, some = min(all, result), max(some, result)
	}
	switch operator {
	case "$and", "$all":
		return all
	case "$nor", "$nin", "$not":
		return -some
	}
	return some
}

// meets judges one field's condition, for a value that is a string or, if empty, missing.
func meets(value string, condition bson.RawValue) verdict {
	operators := fieldsOf(condition)
	if len(operators) == 0 || !operators[0].isOperator() {
		return equals(value, condition)
	}
	all := always
	for _, f := range operators {
		result := maybe
		switch f.path {
		case "$eq":
			result = equals(value, f.value)
		case "$ne":
			result = -equals(value, f.value)
		case "$in", "$nin", "$all":
			result = combine(f.path, itemsOrSelf(f.value), func(item bson.RawValue) verdict { return equals(value, item) })
		case "$not":
			result = -meets(value, f.value)
		case "$exists":
			if wanted, ok := flag(f.value); ok {
				result = verdictOf(wanted == (value != ""))
			}
		case "$regex":
			result = equals(value, f.value)
			if pattern, ok := f.value.StringValueOK(); ok {
				options, _ := lookup(condition, "$options").StringValueOK()
				result = fits(value, pattern, options)
			}
		case "$options":
			result = always
		default: // nothing else holds for a missing field, unless it compares with the ends of BSON's order
			if value == "" && !slices.Contains([]bson.Type{bson.TypeNull, bson.TypeMinKey, bson.TypeMaxKey}, f.value.Type) {
				result = never
			}
		}
		all = min(all, result)
	}
	return all
}

func equals(value string, wanted bson.RawValue) verdict {
	if pattern, options, ok := wanted.RegexOK(); ok {
		return fits(value, pattern, options)
	}
	if value == "" {
		return verdictOf(wanted.Type == bson.TypeNull)
	}
	text, _ := wanted.StringValueOK()
	return verdictOf(text == value)
}

func fits(value, pattern, options string) verdict {
	if value == "" {
		return never
	}
	matches, err := regexp.MatchString("(?"+options+":"+pattern+")", value)
	if err != nil { // MongoDB's dialect is wider than Go's
		return maybe
	}
	return verdictOf(matches)
}

// orders lists the results of a comparison for which each operator holds.
var orders = map[string][]int{"$eq": {0}, "$ne": {-1, 1}, "$lt": {-1}, "$lte": {-1, 0}, "$gt": {1}, "$gte": {0, 1}}

// satisfies judges the logic and the comparisons of an $expr.
func (e sketch) satisfies(expression bson.RawValue) verdict {
	operators := fieldsOf(expression)
	if len(operators) != 1 {
		return maybe
	}
	operator, operands := operators[0].path, itemsOrSelf(operators[0].value)
	switch {
	case operator == "$and" || operator == "$or" || operator == "$not":
		return combine(operator, operands, e.satisfies)
	case len(operands) != 2:
		return maybe
	case operator == "$in":
		if operands[1].Type != bson.TypeArray {
			return maybe
		}
		return combine(operator, itemsOrSelf(operands[1]), func(item bson.RawValue) verdict { return e.compare("$eq", operands[0], item) })
	}
	return e.compare(operator, operands[0], operands[1])
}

func (e sketch) compare(operator string, left, right bson.RawValue) verdict {
	a, knownA := e.rank(left)
	b, knownB := e.rank(right)
	if !knownA || !knownB || orders[operator] == nil || a == b && a == otherConstant {
		return maybe
	}
	if a != "" && b != "" && operator != "$eq" && operator != "$ne" {
		return maybe
	}
	return verdictOf(slices.Contains(orders[operator], cmp.Compare(a, b)))
}

// otherConstant is the rank of every constant that is not a string.
const otherConstant = "?"

// rank gives an operand a text that is equal for equal strings, and empty, so lowest, for a missing field.
func (e sketch) rank(operand bson.RawValue) (rank string, known bool) {
	text, isText := operand.StringValueOK()
	if path, ok := reference(operand); ok {
		if text, known = e.value(path); text == "" {
			return "", known
		}
		return "=" + text, known
	}
	if isText {
		return "=" + text, text == "" || text[0] != '$'
	}
	return otherConstant, !slices.Contains([]bson.Type{bson.TypeEmbeddedDocument, bson.TypeMinKey, bson.TypeUndefined, bson.TypeSymbol}, operand.Type)
}
