package shell

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A constructor makes a value that the driver can encode, from between least and most arguments.
type constructor struct {
	least, most int
	sample      string
	make        func(arguments) (any, error)
}

var constructors = map[string]constructor{
	"ObjectId":      {1, 1, `"665f1c2ab9e77a0001a4d2c3"`, func(a arguments) (any, error) { return bson.ObjectIDFromHex(a.text(0)) }},
	"ISODate":       {1, 1, `"2024-05-31T12:00:00Z"`, isoDate},
	"Date":          {1, 1, `"2024-05-31T12:00:00Z"`, javaScriptDate},
	"NumberLong":    {1, 1, `"42"`, func(a arguments) (any, error) { return strconv.ParseInt(a.text(0), 10, 64) }},
	"NumberInt":     {1, 1, `42`, numberInt},
	"Double":        {1, 1, `1.5`, func(a arguments) (any, error) { return strconv.ParseFloat(a.text(0), 64) }},
	"NumberDecimal": {1, 1, `"9.99"`, numberDecimal},
	"UUID":          {1, 1, `"3b241101-e2bb-4255-8caf-4136c566a962"`, uuid},
	"BinData":       {2, 2, `0, "AQI="`, func(a arguments) (any, error) { return binary(a.text(0), a.text(1), base64.StdEncoding.DecodeString) }},
	"HexData":       {2, 2, `0, "0102"`, func(a arguments) (any, error) { return binary(a.text(0), a.text(1), hex.DecodeString) }},
	"Timestamp":     {1, 2, `1717156800, 1`, timestamp},
	"RegExp":        {1, 2, `"^a", "i"`, regExp},
	"MinKey":        {0, 0, ``, func(arguments) (any, error) { return bson.MinKey{}, nil }},
	"MaxKey":        {0, 0, ``, func(arguments) (any, error) { return bson.MaxKey{}, nil }},
	"Binary.createFromBase64": {2, 2, `"AQI=", 0`, func(a arguments) (any, error) {
		return binary(a.text(1), a.text(0), base64.StdEncoding.DecodeString)
	}},
}

var aliases = map[string]string{
	"ObjectID": "ObjectId", "Long": "NumberLong", "Int64": "NumberLong", "Int32": "NumberInt",
	"Decimal128": "NumberDecimal", "BSONRegExp": "RegExp",
}

// call reads the arguments under the cursor, for the constructor whose name begins at start.
func (p *parser) call(start int, name string) (bson.Type, error) {
	if name == "Date.now" {
		return 0, p.fail(start, "Date.now() would give another value at each start", `write a constant, like ISODate("2024-05-31T12:00:00Z")`)
	}
	c, ok := constructors[name]
	if !ok {
		c, ok = constructors[aliases[name]]
	}
	if !ok {
		return 0, p.fail(start, fmt.Sprintf("%.60s(…) is not a BSON type, and code is not run", name),
			"give only the value; the types are "+strings.Join(slices.Sorted(maps.Keys(constructors)), ", "))
	}
	var given arguments
	err := p.list(')', func() error {
		value, err := p.detached()
		given = append(given, value)
		return err
	})
	if err != nil {
		return 0, err
	}
	fix := fmt.Sprintf("write it like %s(%s)", name, c.sample)
	switch {
	case len(given) == 0 && slices.Contains([]string{"Date", "ISODate", "ObjectId", "UUID", "Timestamp"}, name):
		return 0, p.fail(start, name+"() without an argument would give another value at each start", fix)
	case len(given) > 1 && name == "Date":
		return 0, p.fail(start, errLocalTime.Error(), fix)
	case len(given) < c.least || len(given) > c.most:
		return 0, p.fail(start, fmt.Sprintf("%s does not take %d arguments", name, len(given)), fix)
	}
	value, err := c.make(given)
	if number, ok := errors.AsType[*strconv.NumError](err); ok {
		err = fmt.Errorf("%.60q: %w", number.Num, number.Err)
	}
	if err != nil {
		return 0, p.fail(start, fmt.Sprintf("%s cannot take this: %.200s", name, err), fix)
	}
	return p.constant(value)
}

type arguments []bson.RawValue

// text returns an argument as text, because the shell takes numbers with or without quotes. A missing one is empty.
func (a arguments) text(i int) string {
	if i >= len(a) {
		return ""
	}
	switch value := a[i]; value.Type {
	case bson.TypeString:
		return value.StringValue()
	case bson.TypeInt32, bson.TypeInt64:
		return strconv.FormatInt(value.AsInt64(), 10)
	case bson.TypeDouble:
		return strconv.FormatFloat(value.Double(), 'f', -1, 64)
	case bson.TypeDecimal128:
		return value.Decimal128().String()
	default:
		return "<" + value.Type.String() + ">"
	}
}

func numberInt(a arguments) (any, error) {
	n, err := strconv.ParseInt(a.text(0), 10, 32)
	return int32(n), err
}

func numberDecimal(a arguments) (any, error) {
	if a[0].Type == bson.TypeDouble {
		return bson.ParseDecimal128(strconv.FormatFloat(a[0].Double(), 'g', -1, 64))
	}
	return bson.ParseDecimal128(a.text(0))
}

var errLocalTime = errors.New("a Date without a time zone depends on the machine that reads it")

func isoDate(a arguments) (any, error) {
	if a[0].Type != bson.TypeString {
		milliseconds, err := strconv.ParseInt(a.text(0), 10, 64)
		return bson.DateTime(milliseconds), err
	}
	text := strings.Replace(a.text(0), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02", "20060102T150405", "20060102"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if at, err := time.Parse(layout+zone, text); err == nil {
				return bson.NewDateTimeFromTime(at), nil
			}
		}
	}
	return nil, fmt.Errorf("%.60q is not an ISO 8601 date", a.text(0))
}

// javaScriptDate differs from isoDate in one way: JavaScript reads a time of day without a zone as local time.
func javaScriptDate(a arguments) (any, error) {
	text := a.text(0)
	if i := strings.IndexByte(text, ':'); i >= 0 && !strings.ContainsAny(text[i:], "Z+-") {
		return nil, errLocalTime
	}
	return isoDate(a)
}

func uuid(a arguments) (any, error) {
	data, err := hex.DecodeString(strings.ReplaceAll(a.text(0), "-", ""))
	if err != nil || len(data) != 16 {
		return nil, errors.New("a UUID has 32 hexadecimal digits")
	}
	return bson.Binary{Subtype: bson.TypeBinaryUUID, Data: data}, nil
}

func binary(subtype, text string, decode func(string) ([]byte, error)) (any, error) {
	kind, err := strconv.ParseUint(subtype, 10, 8)
	if err != nil {
		return nil, err
	}
	data, err := decode(text)
	return bson.Binary{Subtype: byte(kind), Data: data}, err
}

func timestamp(a arguments) (any, error) {
	if parts, ok := a[0].DocumentOK(); ok {
		a = arguments{parts.Lookup("t"), parts.Lookup("i")}
	}
	seconds, err := strconv.ParseUint(a.text(0), 10, 32)
	if err != nil {
		return nil, err
	}
	increment, err := strconv.ParseUint(a.text(1), 10, 32)
	return bson.Timestamp{T: uint32(seconds), I: uint32(increment)}, err
}

func regExp(a arguments) (any, error) {
	if a[0].Type != bson.TypeString {
		return nil, errors.New("the pattern must be a string")
	}
	return newRegex(a.text(0), a.text(1))
}
