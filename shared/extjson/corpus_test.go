package extjson_test

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

// corpusFiles are MongoDB's BSON conformance cases, whose licence keeps them outside the repository.
const corpusFiles = "../../../shared/cases/bson-corpus/*.json"

type corpusFile struct {
	Valid []struct {
		Description string
		BSON        string `json:"canonical_bson"`
		Degenerate  string `json:"degenerate_bson"`
		Canonical   string `json:"canonical_extjson"`
		Relaxed     string `json:"relaxed_extjson"`
	}
	DecodeErrors []struct{ Description, BSON string }
}

func TestCorpus(t *testing.T) {
	paths, err := filepath.Glob(corpusFiles)
	require.NoError(t, err)
	if len(paths) == 0 {
		t.Skip("the BSON corpus is not at", corpusFiles)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			var file corpusFile
			require.NoError(t, json.Unmarshal(content, &file))

			for _, c := range file.Valid {
				for _, encoded := range []string{c.BSON, cmp.Or(c.Degenerate, c.BSON)} {
					doc := document(t, encoded)
					requireSound(t, doc)
					require.Equal(t, tokens(t, c.Canonical), tokens(t, render(t, extjson.Canonical, doc)), c.Description)
					if n, _ := doc.Document().Lookup("a").Int64OK(); n > 1<<53 || n < -1<<53 {
						c.Relaxed = c.Canonical
					}
					if c.Relaxed != "" {
						require.Equal(t, tokens(t, c.Relaxed), tokens(t, render(t, extjson.Relaxed, doc)), c.Description)
					}
				}
			}
			for _, c := range file.DecodeErrors {
				doc := document(t, c.BSON)
				// MongoDB stores these two kinds of flaw, so they must be delivered.
				if strings.Contains(c.Description, "UTF-8") || strings.HasPrefix(c.Description, "subtype 0x02") {
					requireSound(t, doc)
					continue
				}
				for _, d := range dialects {
					_, err := d.AppendValue(nil, doc)
					require.ErrorIs(t, err, extjson.ErrCorrupt, c.Description)
				}
			}
		})
	}
}

func document(t *testing.T, encoded string) bson.RawValue {
	raw, err := hex.DecodeString(encoded)
	require.NoError(t, err)
	return bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: raw}
}

// tokens splits JSON so that spacing, escapes and the spelling of a double do not count, but order does.
func tokens(t testing.TB, text string) (all []json.Token) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.InputOffset() < int64(len(strings.TrimSpace(text))) {
		token, err := decoder.Token()
		require.NoError(t, err)
		if number, ok := token.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
			token, _ = number.Float64()
		} else if s, ok := token.(string); ok && len(all) > 0 && all[len(all)-1] == "$numberDouble" {
			if f, err := strconv.ParseFloat(s, 64); err == nil {
				token = strconv.FormatFloat(f, 'g', -1, 64)
			}
		}
		all = append(all, token)
	}
	return all
}
