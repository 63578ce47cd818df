package listener

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

var update = flag.Bool("update", false, "rewrite the generated files in docs")

const docs = "../../docs/"

func requireGolden(t *testing.T, name, want string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(docs+name, []byte(want), 0o644))
	}
	got, err := os.ReadFile(docs + name)
	require.NoError(t, err)
	require.Equal(t, want, string(got), "run: go test ./shared/listener -update")
}

func TestSchemaIsCurrent(t *testing.T) {
	text, err := json.MarshalIndent(Schema(), "", "  ")
	require.NoError(t, err)
	requireGolden(t, "listener.schema.json", string(text)+"\n")
}

const propertiesIntroduction = `# Properties

<!-- Generated from shared/listener/table.go by: go test ./shared/listener -update -->

A listener's ` + "`properties`" + ` are those of Debezium's MongoDB connector, under the same names. Each one is honoured, accepted
with a note that it has no effect, or refused. A name that is not on this page is refused. [The listener file](listener-file.md#properties)
shows how to write them.
`

func TestPropertiesPageIsCurrent(t *testing.T) {
	code := func(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }
	page := propertiesIntroduction
	for _, s := range table {
		page += fmt.Sprintf("\n## %s\n\n| Property | Default | In mongocdc |\n|---|---|---|\n", s.title)
		for _, row := range s.rows {
			text, byDefault := row.Text, ""
			if row.Default != "" {
				byDefault = code(row.Default)
			}
			switch {
			case row.Support == NoEffect:
				text = "**No effect**: " + text + "."
			case row.Support == Refused && row.Default != "":
				text, byDefault = fmt.Sprintf("**Refused** unless it is %s: %s; %s.", byDefault, text, row.Fix), ""
			case row.Support == Refused:
				text = fmt.Sprintf("**Refused**: %s; %s.", text, row.Fix)
			case row.spelling.shape.Enum != nil:
				var words []string
				for _, word := range row.spelling.shape.Enum {
					words = append(words, fmt.Sprint(word))
				}
				text = "One of " + code(words...) + ". " + text
			}
			page += fmt.Sprintf("| %s | %s | %s |\n", code(row.Names...), byDefault, text)
		}
	}
	requireGolden(t, "properties.md", page)
}

func TestReferencePage(t *testing.T) {
	page, err := os.ReadFile(docs + "listener-file.md")
	require.NoError(t, err)
	for _, name := range new(Listener).describe().names() {
		require.Contains(t, string(page), "| `"+name)
	}

	schema, err := Schema().Resolve(nil)
	require.NoError(t, err)
	migrating, err := os.ReadFile(docs + "migrating.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(append(page, migrating...), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		f := parse(t, string(example[1]))
		for _, text := range []string{string(example[1]), write(t, f)} {
			var document any
			require.NoError(t, yaml.Unmarshal([]byte(text), &document))
			require.NoError(t, schema.Validate(document), text)
		}
	}
}
