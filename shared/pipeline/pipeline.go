// Package pipeline checks a user's change-stream stages, and rewrites them so that they cannot hide what a listener
// needs to know. It does no I/O.
package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/shell"
)

const (
	// MaxStages is how many stages a pipeline may have. Rewritten, they stay below MongoDB's own limit.
	MaxStages = 100
	// MaxPath is the most bytes in the dotted path of a field that a stage sets, includes or excludes.
	MaxPath = 512
)

// Pipeline is the stages as the user wrote them.
type Pipeline []bson.Raw

// Parse reads an array of stages, or one bare stage, in the syntax of package shell. A blank text and an empty array
// give nil. Its errors are of type *shell.Error; whether the stages make sense is for Check to say.
func Parse(text string) (Pipeline, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	value, err := shell.ParseValue(text)
	if err != nil {
		return nil, err
	}
	var p Pipeline
	for i, item := range itemsOrSelf(value) {
		stage, ok := item.DocumentOK()
		if !ok {
			return nil, &shell.Error{
				Line: 1, Column: 1,
				Message: fmt.Sprintf("stage %d is of type %s, not a document", i+1, item.Type),
				Fix:     `write a list of stages, like [{$match: {"fullDocument.status": "paid"}}]`,
			}
		}
		p = append(p, stage)
	}
	return p, nil
}

// Uses reports whether the stages may read, change or remove this top-level field of the event.
func (p Pipeline) Uses(field string) bool {
	return slices.ContainsFunc(p.stages(), func(s stage) bool {
		return s.kind == including || s.reshapes(field) || s.reads(field)
	})
}

// Reshapes reports whether the stages may change or remove this top-level field of the event.
func (p Pipeline) Reshapes(field string) bool {
	return slices.ContainsFunc(p.stages(), func(s stage) bool { return s.reshapes(field) })
}

func (p Pipeline) stages() []stage {
	stages := make([]stage, len(p))
	for i, raw := range p {
		stages[i] = readStage(raw)
	}
	return stages
}
