package listener

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// YAML's tags for the values that it knows.
const (
	tagNull   = "!!null"
	tagString = "!!str"
	tagTime   = "!!timestamp"
	tagMerge  = "!!merge"
)

// loadDocuments returns the root of each YAML document, with aliases and merge keys resolved.
// When the file cannot be read any further, there are only problems.
func loadDocuments(data []byte) ([]*yaml.Node, Problems) {
	if len(data) > MaxFileSize {
		return nil, Problems{{Line: 1, Message: "the file is larger than 4 MiB", Fix: "split it, and apply each part"}}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		bad := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		line := 1 + bytes.Count(text[:max(bad, 0)], []byte("\n"))
		return nil, Problems{{Line: line, Message: "the text is not UTF-8", Fix: "save the file as UTF-8"}}
	}
	if slashComment.Match(text) { // with one line of JSON after it, YAML would read it all as a string
		return nil, Problems{{Line: 1, Message: notAComment.message, Fix: notAComment.fix}}
	}
	if json.Valid(text) {
		text = unescapeSurrogates(text)
	}

	var roots []*yaml.Node
	var res resolver
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, res.problems
		} else if err != nil {
			return nil, Problems{syntaxProblem(err, string(text))}
		}
		if !res.resolve(&document, 0) {
			return nil, res.problems
		}
		roots = append(roots, document.Content...)
	}
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// unescapeSurrogates writes out JSON's escapes for characters such as emoji, the one thing in JSON that is not YAML.
func unescapeSurrogates(text []byte) []byte {
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if len(escape) == 2 || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

// resolver rewrites a tree in place, so that what reads it meets no alias, merge key or repeated key.
type resolver struct {
	values, size int
	problems     Problems
}

func (r *resolver) refuse(n *yaml.Node, message, fix string) {
	r.problems.add(Problem{Line: n.Line, Message: message, Fix: fix})
}

// resolve returns false when a limit is passed.
func (r *resolver) resolve(n *yaml.Node, depth int) bool {
	r.values++
	r.size += len(n.Value)
	switch {
	case depth > maxDepth:
		r.refuse(n, tooDeep.message, tooDeep.fix)
		return false
	case r.values > maxValues || r.size > maxExpandedSize:
		r.refuse(n, "with its aliases written out, the file has more than 1,000,000 values or 16 MiB", "split it, and apply each part")
		return false
	case n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!"), n.Anchor != "" && isNull(n):
		r.refuse(n, "YAML takes a value that begins with ! or & for a tag or an anchor", fixQuote)
		n.Style, n.Tag, n.Anchor = 0, "", ""
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if !r.resolve(n.Content[i], depth+1) {
			return false
		}
	}
	if n.Kind == yaml.MappingNode {
		r.merge(n)
	}
	return true
}

// merge puts what a merge key stands for in its place. A mapping's own keys win, then those merged first.
func (r *resolver) merge(n *yaml.Node) {
	own := make(map[string]*yaml.Node, len(n.Content)/2)
	for key := range pairs(n) {
		if first := own[key.Value]; first != nil && key.Kind == yaml.ScalarNode {
			r.refuse(key, fmt.Sprintf("%s is already set on line %d", quote(key.Value), first.Line), fixKeepOne)
		} else {
			own[key.Value] = key
		}
	}
	var content []*yaml.Node
	for key, value := range pairs(n) {
		if key.ShortTag() != tagMerge {
			if own[key.Value] == key || key.Kind != yaml.ScalarNode {
				content = append(content, key, value)
			}
			continue
		}
		for _, source := range items(value) {
			if source.Kind != yaml.MappingNode {
				r.refuse(key, "<< can only merge a mapping", "give it the alias of one, as in <<: *defaults")
			}
			for key, value := range pairs(source) {
				if own[key.Value] == nil {
					own[key.Value] = key
					content = append(content, key, value)
				}
			}
		}
	}
	n.Content = content
}

// pairs yields a mapping's keys and values, and nothing for any other node.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// items takes a lone value for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == tagNull }

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }
