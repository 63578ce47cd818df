package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A connector is a Debezium configuration, under the names that Kafka Connect uses.
type connector struct {
	values map[string]string
	// typed holds the names in the file, where they differ.
	typed map[string]string
	// isServer is set for Debezium Server.
	isServer bool
}

// take removes a property, and returns its value.
func (c connector) take(name string) string {
	value := c.values[name]
	delete(c.values, name)
	return value
}

func plainText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// jsonStart also finds JSON behind a comment or a Markdown fence, so that the error is about those.
var jsonStart = regexp.MustCompile("^(\\s*(//|/\\*|#|```).*)*\\s*\\{")

func readConnector(data []byte) (connector, error) {
	text, err := plainText(data)
	if err != nil {
		return connector{}, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return connector{}, errors.New("the configuration is empty; give a connector's JSON or Debezium Server's application.properties")
	}
	read := readProperties
	if jsonStart.Match(text) {
		read = readJSON
	}
	values, err := read(text)
	if err != nil {
		return connector{}, err
	}
	for name, value := range values {
		if values[name] = strings.TrimSpace(value); values[name] == "" {
			delete(values, name)
		}
	}
	if server := fromServer(values); server.isServer {
		return server, nil
	}
	return connector{values: values}, nil
}

func readProperties(text []byte) (map[string]string, error) {
	// The library does not continue a line that ends in a backslash and CRLF.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	loaded, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(text)
	if err != nil {
		return nil, fmt.Errorf(`the configuration is neither JSON nor a properties file (%w); check its backslashes, which must be doubled`, err)
	}
	return loaded.Map(), nil
}

// readJSON reads {name, config}, as Kafka Connect takes and shows it, or the config alone.
func readJSON(text []byte) (map[string]string, error) {
	var top, config map[string]json.RawMessage
	if err := json.Unmarshal(text, &top); err != nil {
		return nil, notJSON("the configuration", text, err)
	}
	if json.Unmarshal(top["config"], &config) != nil || config == nil {
		config = top
	} else if top["name"] != nil {
		config["name"] = top["name"]
	}
	values := map[string]string{}
	for name, raw := range config {
		var text string
		var list []string
		switch {
		case json.Unmarshal(raw, &text) == nil:
			values[name] = text
		case json.Unmarshal(raw, &list) == nil:
			values[name] = strings.Join(list, ",")
		default:
			values[name] = string(raw)
		}
	}
	return values, nil
}

// notJSON leaves out the decoder's own message, which quotes a character that may be a password's.
func notJSON(what string, text []byte, err error) error {
	line := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(text[:syntax.Offset], []byte("\n"))
	}
	return fmt.Errorf("line %d of %s is not valid JSON; check its commas and backslashes, that its quotes are straight, and that it has no comments or Markdown", line, what)
}

// serverPrefixes maps Debezium Server's names to Kafka Connect's. The first prefix that fits a name counts, and of
// two names for one property, the one with the earlier prefix.
var serverPrefixes = [][2]string{
	{"debezium.format.key", "key.converter"},
	{"debezium.format.value", "value.converter"},
	{"debezium.format.header", "header.converter"},
	{"debezium.source.", ""},
	{"debezium.format.", "value.converter."},
	{"debezium.transforms", "transforms"},
	{"debezium.predicates", "predicates"},
	{"", ""},
}

var variableName = regexp.MustCompile(`^DEBEZIUM_\w+$`)

// fromServer reads the values as Debezium Server's.
func fromServer(values map[string]string) connector {
	// The server also takes names as environment variables, and runs under the profile "prod". Both win over plain names.
	typedAs := map[string]string{}
	for _, typed := range slices.Backward(slices.Sorted(maps.Keys(values))) {
		name := strings.TrimPrefix(typed, "%prod.")
		if variableName.MatchString(name) {
			name = strings.ToLower(strings.ReplaceAll(name, "_", "."))
		}
		typedAs[name] = typed
	}
	c := connector{values: map[string]string{}, typed: map[string]string{}}
	for _, prefix := range serverPrefixes {
		for name, typed := range typedAs {
			rest, ok := strings.CutPrefix(name, prefix[0])
			if !ok {
				continue
			}
			delete(typedAs, name)
			c.isServer = c.isServer || prefix[0] == "debezium.source."
			if prefix[0] == "" && !strings.HasPrefix(name, sinkPrefix) {
				rest = ignoredPrefix + name
			}
			if name = prefix[1] + rest; c.typed[name] == "" {
				c.values[name], c.typed[name] = values[typed], typed
			}
		}
	}
	return c
}

const (
	sinkPrefix = "debezium.sink."
	// ignoredPrefix marks what Debezium Server does not pass to its connector.
	ignoredPrefix = "server:"
)
