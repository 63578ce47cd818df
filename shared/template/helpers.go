package template

import (
	"bytes"
	"slices"
	"unicode"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

var helpers = map[string]helper{
	"join":         {`separator value...`, always(join)},
	"replace":      {`text old new`, onText(replacer(-1))},
	"replacefirst": {`text old new`, onText(replacer(1))},
	"substring":    {`text start end?`, onText(substring)},
	"split":        {`text separator index?`, onText(split)},
	"lowercase":    {`text`, onText(mapper(unicode.ToLower))},
	"uppercase":    {`text`, onText(mapper(unicode.ToUpper))},
	"trim":         {`text`, onText(trimmer(bytes.TrimFunc))},
	"trimLeft":     {`text`, onText(trimmer(bytes.TrimLeftFunc))},
	"trimRight":    {`text`, onText(trimmer(bytes.TrimRightFunc))},
	"padLeft":      {`text length character?`, padder(padLeft)},
	"padRight":     {`text length character?`, padder(padRight)},

	"regexMatch":   {`text "pattern" index? "flags"?`, bindRegexMatch},
	"regexReplace": {`text new "pattern" "flags"?`, bindRegexReplace},
	"dateFormat":   {`"format" date "inputFormat"? "zone"?`, bindDateFormat},

	"encodeURI":     {`text`, onText(encodeURI)},
	"base64Encode":  {`text "encoding"?`, bindBase64Encode},
	"hash":          {`"algorithm" "encoding" text`, bindHash},
	"jsonSerialize": {`value`, always(jsonSerialize)},
	"jsonStringify": {`value`, always(jsonSerialize)},

	"getValue": {`path default?`, always(orDefault)},
	"compare":  {`value "operator" value`, bindCompare},
	"eq":       {`value value`, always(eq)},
	"and":      {`value value...`, always(and)},
	"or":       {`value value...`, always(or)},
	"not":      {`value`, always(not)},
}

func onText(f textFunction) binder { return always(f.on(0)) }

// join keeps the place of an absent value, unless all are absent.
func join(r *run, args []bson.RawValue) (bson.RawValue, error) {
	if !slices.ContainsFunc(args[1:], func(v bson.RawValue) bool { return !isAbsent(v) }) {
		return missing, nil
	}
	separator := r.text(args[0])
	out := r.scratch
	for _, v := range args[1:] {
		out = r.appendFlattened(out, v, separator, extjson.MaxDepth)
	}
	return r.keep(out[:max(len(r.scratch), len(out)-len(separator))]), nil
}

// appendFlattened appends v, or each value in its arrays, followed by the separator.
func (r *run) appendFlattened(dst []byte, v bson.RawValue, separator []byte, depth int) []byte {
	if v.Type != bson.TypeArray || depth == 0 {
		return append(r.appendText(dst, v), separator...)
	}
	for rest := elementsOf(v); len(rest) > 0 && r.spend(len(separator)); {
		_, v, rest = rest.next()
		dst = r.appendFlattened(dst, v, separator, depth-1)
	}
	return dst
}

func jsonSerialize(r *run, args []bson.RawValue) (bson.RawValue, error) {
	switch v := args[0]; v.Type {
	case missing.Type:
		return missing, nil
	case typeText:
		return r.keep(extjson.AppendString(r.scratch, v.Value)), nil
	default:
		out, err := extjson.Plain.AppendValue(r.scratch, v)
		return r.keep(out), err
	}
}

// orDefault is the rest of getValue, once the compiler has turned its path into the value there.
func orDefault(_ *run, args []bson.RawValue) (bson.RawValue, error) {
	if isAbsent(args[0]) {
		return args[1], nil
	}
	return args[0], nil
}
