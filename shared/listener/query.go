package listener

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/shell"
)

// query is a filter or a pipeline. It is kept as text in mongosh syntax, into which YAML is converted.
type query struct {
	target *string
	// jsonType is what it is when written as YAML.
	jsonType string
}

func (v query) read(r reader, n *yaml.Node) { *v.target = r.query(n) }
func (v query) write() *yaml.Node           { return textNode(*v.target) }

func (v query) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{v.jsonType, "string"}}
}

// Parts of a query whose lines are recorded, as keys inside it.
const (
	firstLine = "#text"
	stageLine = "#stage"
)

// query returns the text of a query, or "" after reporting why there is none.
func (r reader) query(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		text := r.scalar(n)
		trimmed := strings.TrimSpace(text)
		if n.Style&yaml.LiteralStyle != 0 {
			r.lines[joinKey(r.key, firstLine)] = n.Line + 1 + strings.Count(text[:strings.Index(text, trimmed)], "\n")
		}
		return trimmed
	}
	if n.Kind == yaml.SequenceNode {
		for i, stage := range n.Content {
			r.at(stageLine+strconv.Itoa(i), stage)
		}
	}
	w := queryWriter{reader: r}
	w.value(n, "")
	if w.failed {
		return ""
	}
	return w.String()
}

type queryWriter struct {
	reader
	strings.Builder
	failed bool
}

func (w *queryWriter) fail(n *yaml.Node, f *fault) {
	if !w.failed {
		w.refuse(n, f)
	}
	w.failed = true
}

var (
	bareKey     = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)
	constructor = regexp.MustCompile(`^(new +\w+|ObjectI[dD]|ISODate|Date|Number(Long|Int|Decimal)|Long|Int32|Double|Decimal128|UUID|BinData|HexData|Timestamp|RegExp|MinKey|MaxKey) *\(`)
	regexValue  = regexp.MustCompile(`^/.+/[imsxu]*$`)
	leadingZero = regexp.MustCompile(`^[-+]?0\d`)
	nonFinite   = []string{"NaN", "Infinity", "-Infinity"}
	// textOperators take a string, even one that YAML would read as a number or a time.
	textOperators = []string{"$oid", "$uuid", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$regex"}
)

const fixQuoteQuery = "put the whole query in single quotes, or under a |, to have it read as mongosh reads it"

// value writes the value of a key, or of a list's item when key is empty.
func (w *queryWriter) value(n *yaml.Node, key string) {
	switch n.Kind {
	case yaml.SequenceNode:
		w.WriteString("[")
		for i, item := range n.Content {
			if i > 0 {
				w.WriteString(", ")
			}
			w.value(item, "")
		}
		w.WriteString("]")
	case yaml.MappingNode:
		w.WriteString("{")
		for name, value := range pairs(n) {
			if name != n.Content[0] {
				w.WriteString(", ")
			}
			w.field(name, value)
		}
		w.WriteString("}")
	default:
		text, f := scalarText(n, key)
		if f != nil {
			w.fail(n, f)
		}
		w.WriteString(text)
	}
}

func (w *queryWriter) field(name, value *yaml.Node) {
	switch {
	case isPlain(name) && strings.ContainsAny(name.Value, curlyQuotes):
		w.fail(name, &smartQuotes)
	case name.Kind != yaml.ScalarNode || isNull(value) && value.Value == "":
		w.fail(name, faultf("put a space after each colon and write null where you mean it, or "+fixQuoteQuery, "YAML finds a key here with no value"))
	case bareKey.MatchString(name.Value):
		w.WriteString(name.Value + ": ")
	default:
		w.WriteString(stringLiteral(name.Value) + ": ")
	}
	w.value(value, name.Value)
}

// scalarText keeps YAML's type, except that unquoted mongosh values mean what they do in mongosh.
func scalarText(n *yaml.Node, key string) (string, *fault) {
	text, tag := n.Value, n.ShortTag()
	switch {
	case isCurlyQuoted(n):
		return "", &smartQuotes
	case isPlain(n) && (constructor.MatchString(text) || regexValue.MatchString(text)):
		if _, err := shell.ParseValue(text); err != nil {
			f := shellFault(err)
			if !strings.HasSuffix(text, ")") {
				f = &fault{"YAML splits this value at its comma", fixQuoteQuery}
			}
			return "", f
		}
		return text, nil
	case isPlain(n) && slices.Contains(nonFinite, text) && !slices.Contains(textOperators, key):
		return text, nil
	case tag == tagString, slices.Contains(textOperators, key), key == "$date" && tag == tagTime:
		return stringLiteral(text), nil
	case tag == tagNull:
		return "null", nil
	case tag != tagTime && leadingZero.MatchString(text):
		return "", faultf("quote it if it is text, or drop the zero", "%s could be text, a number or an octal number", quote(text))
	}
	var decoded any
	if err := n.Decode(&decoded); err != nil {
		return "", faultf("remove its tag", "%s is not a value of the type that its tag names", quote(text))
	}
	switch value := decoded.(type) {
	case time.Time:
		return `ISODate("` + value.UTC().Format(time.RFC3339Nano) + `")`, nil
	case float64:
		return floatLiteral(value), nil
	case string:
		return stringLiteral(value), nil
	}
	literal, err := json.Marshal(decoded)
	if err != nil {
		return "", faultf(fixQuote, "%s is not a value that MongoDB has", quote(text))
	}
	return string(literal), nil
}

func floatLiteral(f float64) string {
	text := strconv.FormatFloat(f, 'g', -1, 64)
	switch {
	case math.IsInf(f, 0):
		return strings.TrimPrefix(text, "+") + "inity"
	case strings.ContainsAny(text, ".eN"):
		return text
	}
	return text + ".0"
}

func stringLiteral(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(out.String())
}
