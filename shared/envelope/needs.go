package envelope

import (
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/template"
)

// Needs says which of a change's documents are used, so that MongoDB is asked for no others.
type Needs struct {
	After, Before, Delta bool
}

// Needs returns what Fields or a template uses. A template's bare path, such as {{status}}, reads after or else
// before, and so needs both.
func (o Options) Needs() Needs {
	needs := Needs{After: o.Fields.Keeps("after"), Before: o.Fields.Keeps("before"), Delta: o.Fields.Keeps("updateDescription")}
	for _, t := range []*template.Template{o.TraceKey, o.DataURI} {
		if t == nil {
			continue
		}
		for _, path := range t.Paths() {
			m, _ := resolve(path)
			needs = Needs{needs.After || m.needs.After, needs.Before || m.needs.Before, needs.Delta || m.needs.Delta}
		}
	}
	return needs
}

// Strip takes out of a change the documents that are not needed.
func (n Needs) Strip(c *change.Change) {
	if !n.After {
		c.After = nil
	}
	if !n.Before {
		c.Before = nil
	}
	if !n.Delta {
		c.Delta = nil
	}
}
