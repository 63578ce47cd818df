package listener

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
)

// YAML writes the file tidily, leaving out defaults. Secrets are written as they are: call Redacted first.
func (f *File) YAML() ([]byte, error) {
	n := (&parser{file: f}).describe().write()
	if n == nil {
		return nil, nil
	}
	return yaml.Dump(n, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// JSON is the same file as YAML writes, in JSON.
func (f *File) JSON() ([]byte, error) {
	tree := map[string]any{}
	if n := (&parser{file: f}).describe().write(); n != nil {
		if err := n.Decode(&tree); err != nil {
			return nil, err
		}
	}
	text, err := json.MarshalIndent(tree, "", "  ")
	return append(text, '\n'), err
}

// Schema describes the tidy spelling of a listener file, for editors.
func Schema() *jsonschema.Schema {
	s := (&parser{file: &File{}}).describe().schema()
	s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", "mongocdc listener file"
	s.PatternProperties = map[string]*jsonschema.Schema{`^(x-|\$schema$)`: {}}
	return s
}

func mappingNode(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

// listNode puts a few short values on one line. It returns nil for an empty list.
func listNode(content []*yaml.Node) *yaml.Node {
	if len(content) == 0 {
		return nil
	}
	n := &yaml.Node{Kind: yaml.SequenceNode, Content: content}
	if len(content) <= 5 && !slices.ContainsFunc(content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
		n.Style = yaml.FlowStyle
	}
	return n
}

// textNode is a string, quoted if reading it bare would change it. It returns nil for an empty one.
func textNode(text string) *yaml.Node {
	if text == "" {
		return nil
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: tagString, Value: text}
	if strings.IndexAny(text, curlyQuotes+" \t\n") == 0 || strings.ContainsAny(text, "\r\u0085\u2028\u2029") || strings.HasSuffix(text, "\n") || text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// bareNode is a number, boolean or quantity, which needs no quotes.
func bareNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
