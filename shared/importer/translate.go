package importer

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/secret"
)

const (
	connectionString = "mongodb.connection.string"
	overrides        = "snapshot.collection.filter.overrides"
)

// A translation takes properties from a connector, and puts each in the draft or in left.
type translation struct {
	connector
	// name is the one under which the connector keeps its offsets.
	name  string
	uri   string
	draft draft
	left  []Left
}

func (t *translation) translate() error {
	if err := t.checkText(); err != nil {
		return err
	}
	if class := t.take("connector.class"); class != "" && !mongoConnector.MatchString(class) {
		return errors.New("connector.class is not Debezium's MongoDB connector; give the configuration of an io.debezium.connector.mongodb.MongoDbConnector")
	}
	prefix := t.values["topic.prefix"]
	if prefix == "" {
		return errors.New("the configuration has no topic.prefix (before Debezium 2.0, mongodb.name); give a connector's JSON or Debezium Server's application.properties, with that property")
	}
	t.name = t.take("name")
	name := cmp.Or(listenerName(t.name), listenerName(prefix), "imported")
	if t.isServer {
		t.name = t.values[sinkPrefix+"type"]
	}
	t.draft = draft{Name: name, Connection: name, Output: listener.OutputEvents, Format: envelope.Debezium, Fields: "*", Properties: map[string]string{}}
	t.credentials()
	t.converters()
	t.snapshotFilters()
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		if err := t.property(name, t.values[name]); err != nil {
			return err
		}
	}
	return nil
}

// checkText refuses the values that would silently match nothing, or the wrong thing.
func (t *translation) checkText() error {
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		switch value := t.values[name]; {
		case !selecting.MatchString(name) && name != "connector.class":
		case strings.ContainsRune(value, utf8.RuneError):
			return t.refuse(name, "its value is not UTF-8; save the file as UTF-8")
		case quoted.MatchString(value):
			return t.refuse(name, "its value is in quotes, which Debezium takes as part of it; remove them")
		}
	}
	return nil
}

var (
	quoted         = regexp.MustCompile(`(?s)^(".*"|'.*')$`)
	mongoConnector = regexp.MustCompile(`^(io\.debezium\.connector\.mongodb\.)?MongoDb(Connector)?$`)
	notInName      = regexp.MustCompile(`[^a-z0-9_]+`)
	// placeholder is filled in by a config provider of Kafka Connect, or by Debezium Server.
	placeholder = regexp.MustCompile(`\$\{[^}]+\}`)
)

func listenerName(text string) string {
	if placeholder.MatchString(text) {
		return ""
	}
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), listener.MaxNameLength)], "-_")
}

// credentials puts references to the environment in place of whatever may be secret.
func (t *translation) credentials() {
	const fromEnvironment = "is not printed, as it may hold a secret; wherever mongocdc runs, set the environment variable "
	switch t.uri = t.take(connectionString); {
	case t.uri == "":
		t.uri = "${MONGODB_URI}"
		t.leave(connectionString, "is missing; wherever mongocdc runs, set the environment variable MONGODB_URI to the deployment's URI")
	case strings.Contains(t.uri, "@") || strings.Contains(t.uri, "${") || secret.RedactURI(t.uri) != t.uri:
		t.uri = "${MONGODB_URI}"
		t.leave(connectionString, fromEnvironment+"MONGODB_URI to it")
	}
	if t.take("mongodb.password") != "" {
		t.draft.Properties["mongodb.password"] = "${MONGODB_PASSWORD}"
		t.leave("mongodb.password", fromEnvironment+"MONGODB_PASSWORD to it")
	}
	if strings.Contains(t.values["mongodb.user"], "${") {
		t.take("mongodb.user")
		t.draft.Properties["mongodb.user"] = "${MONGODB_USER}"
		t.leave("mongodb.user", fromEnvironment+"MONGODB_USER to it")
	}
}

var jsonConverter = regexp.MustCompile(`(?i)^(|json|jsonbytearray|(org\.apache\.kafka\.connect\.json\.)?JsonConverter)$`)

// converters sets schemas as the value's converter had it.
func (t *translation) converters() {
	const value, enable = "value.converter", "value.converter.schemas.enable"
	converter, schemas := t.values[value], t.take(enable)
	t.draft.Schemas = jsonConverter.MatchString(converter) && !strings.EqualFold(schemas, "false")
	if placeholder.MatchString(schemas) {
		t.leave(enable, "its value comes from elsewhere; if it is false, set schemas: false")
	} else if converter == "" && !t.isServer {
		t.leave(value, "is not set here, so the Kafka Connect worker's was used; check schemas against the worker's "+enable)
	}
	for _, name := range []string{value, "key.converter", "header.converter"} {
		if !jsonConverter.MatchString(t.take(name)) {
			t.leave(name, "events are always JSON here, so subscribers must read that")
		}
	}
}

// snapshotFilters drops what Debezium ignores and a listener refuses: a name without a filter, or the reverse.
func (t *translation) snapshotFilters() {
	if placeholder.MatchString(t.values[overrides]) {
		return
	}
	listed := map[string]bool{}
	for name := range strings.SplitSeq(t.take(overrides), ",") {
		if name = strings.TrimSpace(name); t.values[overrides+"."+name] != "" {
			listed[name] = true
		}
	}
	for _, property := range slices.Sorted(maps.Keys(t.values)) {
		if name, ok := strings.CutPrefix(property, overrides+"."); ok && !listed[name] {
			t.take(property)
			t.leave(property, "Debezium ignored it too, as its collection is not listed in "+overrides)
		}
	}
	if len(listed) > 0 {
		t.values[overrides] = strings.Join(slices.Sorted(maps.Keys(listed)), ",")
	}
}

// lookup is listener.LookupProperty, but heeds letter case as Debezium does.
func lookup(name string) (listener.Property, bool) {
	row, _ := listener.LookupProperty(name)
	return row, slices.ContainsFunc(row.Names, func(known string) bool {
		family, isFamily := strings.CutSuffix(known, "*")
		return name == known || isFamily && strings.HasPrefix(name, family)
	})
}

func (t *translation) property(name, value string) error {
	switch row, known := lookup(name); {
	case name == sinkPrefix+"type" && value == "nats-jetstream":
		t.leave(name, "the listener has a stream of its own on the same subjects, so no other stream on its NATS server may claim them")
	case strings.HasPrefix(name, sinkPrefix):
		t.leave(name, "events go to the NATS server that --nats and its credential flags name")
	case strings.HasPrefix(name, ignoredPrefix):
		t.leave(name, "it is not a setting of the connector")
	case !known:
		t.leave(name, "it is not a property of Debezium's current MongoDB connector")
	case row.Support == listener.NoEffect:
		t.leave(name, "it has no effect here: "+row.Text)
	case row.Support == listener.Refused:
		if !strings.EqualFold(value, row.Default) {
			t.leave(name, row.Text+"; "+row.Fix)
		}
	case placeholder.MatchString(value):
		return t.leaveOrRefuse(name, "its value comes from a ${…} placeholder; write the value in its place")
	case name == "cursor.pipeline":
		t.draft.Pipeline = value
	default:
		t.draft.Properties[name] = value
	}
	return nil
}

// debeziumDefaults are how Debezium behaves where a listener would otherwise differ, and the capture mode.
var debeziumDefaults = map[string]string{
	"capture.mode":             "change_streams_update_full",
	"capture.scope":            "deployment",
	"snapshot.mode":            "initial",
	"snapshot.new.collections": "false",
	"snapshot.apply.pipeline":  "false",
	"mongodb.authsource":       "admin",
}

func (t *translation) spellOutDefaults() {
	properties := t.draft.Properties
	for name, value := range debeziumDefaults {
		needless := name == "snapshot.apply.pipeline" && t.draft.Pipeline == "" || name == "mongodb.authsource" && properties["mongodb.user"] == ""
		if properties[name] == "" && !needless {
			properties[name] = value
		}
	}
}

// resume starts the listener at the connector's offset.
func (t *translation) resume(offsets []byte) error {
	entries, err := readOffsets(offsets)
	if err != nil {
		return err
	}
	offset, err := pickOffset(entries, t.name, t.draft.Properties["topic.prefix"])
	if err != nil {
		return err
	}
	start, left, err := offset.startAt()
	t.draft.StartAt, t.left = start, append(t.left, left...)
	if start != "" {
		delete(t.draft.Properties, "capture.start.op.time") // it counts only while there is no offset
	}
	return err
}
