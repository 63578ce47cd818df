// Package manual tests the README and the pages in docs. Commands, listener files and links come from the Markdown itself.
package manual

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// page is what a Markdown file holds that can be checked.
type page struct {
	// name is its path from the repository's top folder.
	name string
	// blocks are the fenced code blocks, by language.
	blocks                map[string][]string
	spans, links, anchors []string
}

var markdown = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))

func readPage(t *testing.T, name string) page {
	source, err := os.ReadFile(filepath.Join(testbed.Root(t), name))
	require.NoError(t, err)
	p := page{name: name, blocks: map[string][]string{}}
	require.NoError(t, ast.Walk(markdown.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.take(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func (p *page) take(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		language := string(node.Language(source))
		p.blocks[language] = append(p.blocks[language], string(node.Lines().Value(source)))
	case *ast.CodeSpan:
		var span []byte
		for part := node.FirstChild(); part != nil; part = part.NextSibling() {
			span = append(span, part.(*ast.Text).Value(source)...)
		}
		p.spans = append(p.spans, strings.ReplaceAll(string(span), "\n", " "))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.Heading:
		id, _ := node.AttributeString("id")
		p.anchors = append(p.anchors, string(id.([]byte)))
	}
}

// readManual returns the README, and then the other pages.
func readManual(t *testing.T) []page {
	names, err := fs.Glob(os.DirFS(testbed.Root(t)), "docs/*.md")
	require.NoError(t, err)
	pages := []page{readPage(t, "README.md")}
	for _, name := range names {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

// lines returns the page's shell lines that begin with a prefix.
func (p page) lines(prefix string) (found []string) {
	for line := range strings.Lines(strings.Join(p.blocks["sh"], "")) {
		if strings.HasPrefix(line, prefix) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return found
}

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	pages := readManual(t)
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path.Join(path.Dir(p.name), cmp.Or(file, path.Base(p.name)))
			_, err := os.Stat(filepath.Join(testbed.Root(t), target))
			if assert.NoError(t, err, "%s links to %s", p.name, link) && anchor != "" {
				assert.Contains(t, readPage(t, target).anchors, anchor, "%s links to %s", p.name, link)
			}
		}
	}
	for _, p := range pages[1:] {
		assert.Contains(t, pages[0].links, p.name, "the README leads to every page")
	}
}

func TestJSONExamplesAreJSON(t *testing.T) {
	t.Parallel()
	for _, p := range readManual(t) {
		for _, block := range p.blocks["json"] {
			assert.True(t, json.Valid([]byte(block)), "%s:\n%s", p.name, block)
		}
	}
}
