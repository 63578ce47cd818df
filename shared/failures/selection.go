package failures

import (
	"context"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// Selection is the errors to act on: those named, or with All, every open one that matches the filter.
type Selection struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
	Filter
}

// Outcome is what became of a Selection.
type Outcome struct {
	Done    int       `json:"done"`
	Refused []Refused `json:"refused"`
}

// Refused is an error that was left as it is.
type Refused struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// note counts the result of acting on one error, and returns it if the work cannot go on.
func (o *Outcome) note(id string, err error) error {
	switch {
	case err == nil:
		o.Done++
	case IsRefusal(err):
		o.Refused = append(o.Refused, Refused{id, err.Error()})
	default:
		return err
	}
	return nil
}

// selected reads a selection. Ids that name no error are noted in the outcome.
func (s *Store) selected(ctx context.Context, selection Selection) (entries []*entry, outcome Outcome, err error) {
	outcome.Refused = []Refused{}
	if selection.All == (len(selection.IDs) > 0) || !selection.All && selection.Filter != (Filter{}) {
		return nil, outcome, fault.Refusal("name the errors by their ids, or ask for all, which filters may narrow")
	}
	if selection.All {
		part, err := selection.span(s.open)
		if err != nil {
			return nil, outcome, err
		}
		err = s.open.entries(ctx, part, func(e *entry, _ uint64) error {
			entries = append(entries, e)
			return nil
		})
		return entries, outcome, err
	}
	seen := map[string]bool{}
	for _, id := range selection.IDs {
		if seen[id] {
			continue
		}
		seen[id] = true
		if e, err := s.load(ctx, id); err == nil {
			entries = append(entries, e)
		} else if outcome.note(id, err) != nil {
			return nil, outcome, err
		}
	}
	return entries, outcome, nil
}
