package template

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A kind is the JavaScript type of a value. Ids, dates and the like are the text that they are written as.
type kind int

const (
	absentKind kind = iota
	booleanKind
	numberKind
	textKind
)

func kindOf(v bson.RawValue) kind {
	switch {
	case isAbsent(v):
		return absentKind
	case v.Type == bson.TypeBoolean:
		return booleanKind
	case v.IsNumber():
		return numberKind
	default:
		return textKind
	}
}

// A number keeps an integer's every digit, where a double would round it.
type number struct {
	float     float64 // NaN for what is not a number
	integer   int64
	isInteger bool
}

func (r *run) number(v bson.RawValue) number {
	if b, ok := v.BooleanOK(); ok && b {
		return number{float: 1}
	} else if ok {
		return number{}
	}
	text := r.text(v)
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return number{float: math.NaN()}
	}
	if math.Abs(f) < 1<<53 {
		return number{float: f}
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return number{f, n, err == nil}
}

// An outcome is a set of the ways in which two values can compare.
type outcome int

const (
	less outcome = 1 << iota
	equal
	greater
	unordered
)

// compare orders two texts as text, and anything else as numbers. An absent value equals only another.
func (r *run) compare(a, b bson.RawValue) outcome {
	var order int
	switch {
	case isAbsent(a) != isAbsent(b):
		return unordered
	case isAbsent(a), kindOf(a) == textKind && kindOf(b) == textKind:
		order = bytes.Compare(r.text(a), r.text(b))
	default:
		x, y := r.number(a), r.number(b)
		if math.IsNaN(x.float) || math.IsNaN(y.float) {
			return unordered
		}
		if order = cmp.Compare(x.float, y.float); x.isInteger && y.isInteger {
			order = cmp.Compare(x.integer, y.integer)
		}
	}
	return [...]outcome{less, equal, greater}[order+1]
}

var operators = map[string]struct {
	accepts outcome
	strict  bool // values of different kinds are unordered
}{
	"<":   {accepts: less},
	"<=":  {accepts: less | equal},
	">":   {accepts: greater},
	">=":  {accepts: greater | equal},
	"==":  {accepts: equal},
	"!=":  {accepts: ^equal},
	"===": {accepts: equal, strict: true},
	"!==": {accepts: ^equal, strict: true},
}

func bindCompare(literals []string) (function, error) {
	operator, err := pick(operators, literals[1])
	return func(r *run, args []bson.RawValue) (bson.RawValue, error) {
		result := unordered
		if a, b := args[0], args[2]; !operator.strict || kindOf(a) == kindOf(b) {
			result = r.compare(a, b)
		}
		return boolValue(result&operator.accepts != 0), nil
	}, err
}

func eq(r *run, args []bson.RawValue) (bson.RawValue, error) {
	return boolValue(r.compare(args[0], args[1]) == equal), nil
}

func and(r *run, args []bson.RawValue) (bson.RawValue, error) {
	return boolValue(!slices.ContainsFunc(args, func(v bson.RawValue) bool { return !r.truthy(v) })), nil
}

func or(r *run, args []bson.RawValue) (bson.RawValue, error) {
	return boolValue(slices.ContainsFunc(args, r.truthy)), nil
}

func not(r *run, args []bson.RawValue) (bson.RawValue, error) {
	return boolValue(!r.truthy(args[0])), nil
}
