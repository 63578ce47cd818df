// Package importer turns the configuration of a Debezium MongoDB connector, and its offset, into a listener file.
package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/listener"
)

const (
	// MaxConfigSize is the most bytes in a connector's configuration.
	MaxConfigSize = 1 << 20
	// MaxOffsetsSize is the most bytes in an offsets file.
	MaxOffsetsSize = 64 << 20
)

// Result is a listener file that behaves as the connector did, apart from what is left.
type Result struct {
	// YAML begins with Left, as comments.
	YAML []byte `json:"-"`
	Left []Left `json:"left"`
}

// Left is something that was not carried over. It never quotes a password.
type Left struct {
	// Property is the name in the configuration, or "offset".
	Property string `json:"property"`
	Reason   string `json:"reason"`
}

// Import reads a Kafka Connect connector (JSON or properties) or Debezium Server's application.properties. Offsets
// may be nil, for a listener that starts as a new connector would.
//
// It fails, rather than leave something out, where the listener would then deliver data that the connector kept
// back, or miss changes since the offset.
func Import(config, offsets []byte) (Result, error) {
	if len(config) > MaxConfigSize {
		return Result{}, errors.New("the configuration is larger than 1 MiB; check that it is the right file")
	}
	if len(offsets) > MaxOffsetsSize {
		return Result{}, errors.New("the offsets file is larger than 64 MiB; keep only its last line for this connector")
	}
	c, err := readConnector(config)
	if err != nil {
		return Result{}, err
	}
	t := translation{connector: c, left: []Left{}}
	if err := t.translate(); err != nil {
		return Result{}, err
	}
	if offsets != nil {
		if err := t.resume(offsets); err != nil {
			return Result{}, fmt.Errorf("offsets: %w", err)
		}
	}
	body, err := t.settle()
	if err != nil {
		return Result{}, err
	}
	slices.SortStableFunc(t.left, func(a, b Left) int { return cmp.Compare(a.Property, b.Property) })
	return Result{YAML: append(t.comments(offsets != nil), body...), Left: t.left}, nil
}

// The file has types of its own, because listener.File leaves out the defaults that an import spells out.
type (
	file struct {
		Connections []connection `yaml:"connections"`
		Listeners   []draft      `yaml:"listeners"`
	}
	connection struct {
		Name string `yaml:"name"`
		URI  string `yaml:"uri"`
	}
	draft struct {
		Name       string            `yaml:"name"`
		Connection string            `yaml:"connection"`
		Output     listener.Output   `yaml:"output"`
		Format     envelope.Format   `yaml:"format"`
		Fields     string            `yaml:"fields"`
		Schemas    bool              `yaml:"schemas"`
		StartAt    string            `yaml:"startAt,omitempty"`
		Pipeline   string            `yaml:"pipeline,omitempty"`
		Properties map[string]string `yaml:"properties"`
	}
)

// settle writes the file, less the properties that listener.Parse refuses and that can be done without.
func (t *translation) settle() ([]byte, error) {
	for {
		t.spellOutDefaults()
		body, err := yaml.Dump(file{[]connection{{t.draft.Name, t.uri}}, []draft{t.draft}},
			yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
		if err != nil {
			return nil, err
		}
		_, err = listener.Parse(body)
		problems, ok := errors.AsType[listener.Problems](err)
		if !ok {
			return body, err
		}
		if err := t.giveUp(problems[0]); err != nil {
			return nil, err
		}
	}
}

// listenerKeys maps keys of the file to the properties that they come from.
var listenerKeys = map[string]string{"pipeline": "cursor.pipeline", "startAt": "the offset's resume_token", "properties": "the include and exclude lists"}

func (t *translation) giveUp(problem listener.Problem) error {
	reason := listener.Problem{Message: problem.Message, Fix: problem.Fix}.String()
	name, isProperty := strings.CutPrefix(problem.Key, "properties.")
	if strings.HasPrefix(problem.Key, "connections.") {
		name = connectionString
	}
	if _, isSet := t.draft.Properties[name]; !isProperty || !isSet || t.draft.Properties[name] == debeziumDefaults[name] {
		return t.refuse(cmp.Or(listenerKeys[name], name, "the configuration"), reason)
	}
	delete(t.draft.Properties, name)
	return t.leaveOrRefuse(name, reason)
}

func (t *translation) comments(hasOffsets bool) []byte {
	var out bytes.Buffer
	out.WriteString("# Imported from a Debezium connector.\n")
	if !hasOffsets {
		out.WriteString("# No offsets were given, so the listener starts as a new connector would. To go on where this one stopped, add --offsets.\n")
	}
	if len(t.left) > 0 {
		out.WriteString("#\n# Not carried over:\n")
	}
	for _, left := range t.left {
		fmt.Fprintf(&out, "#   %s: %s\n", left.Property, left.Reason)
	}
	return out.Bytes()
}

// propertyName keeps a stray piece of a password, on a line of its own, from being shown as a name.
var propertyName = regexp.MustCompile(`^(?:[%\w-]+\.[\w.-]+|DEBEZIUM_\w+|QUARKUS_\w+|transforms|predicates|converters)$`)

func (t *translation) leave(name, reason string) {
	if name = cmp.Or(t.typed[name], name); !propertyName.MatchString(name) {
		name = "(a line that names no property)"
	}
	// A reason must stay on its comment's line.
	reason = strings.Join(strings.FieldsFunc(reason, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	t.left = append(t.left, Left{name, strings.ReplaceAll(reason, "`", "")})
}

// selecting matches the properties that decide what is read, from where, and by whom.
var selecting = regexp.MustCompile(`^(database\.|collection\.|field\.|filters\.|capture\.|skipped\.|cursor\.pipeline|snapshot\.(include|collection)\.|topic\.prefix|mongodb\.ssl\.enabled)`)

func (t *translation) leaveOrRefuse(name, reason string) error {
	if selecting.MatchString(name) {
		return t.refuse(name, reason)
	}
	t.leave(name, reason)
	return nil
}

func (t *translation) refuse(name, reason string) error {
	return fmt.Errorf("%s cannot be carried over, or left out: %s", cmp.Or(t.typed[name], name), reason)
}
