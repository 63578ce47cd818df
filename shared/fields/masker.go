package fields

import (
	"errors"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// maxPlans bounds a Masker's memory where collections come and go without end.
const maxPlans = 1 << 16

// Masker applies a Mask. Each goroutine needs its own.
type Masker struct {
	mask  Mask
	plans map[namespace.Name]*plan
	// current is the last plan used, since changes come in runs.
	current                   *plan
	after, before, delta, key Editor
}

// NewMasker returns a Masker with buffers of its own.
func (m Mask) NewMasker() *Masker {
	return &Masker{mask: m, plans: map[namespace.Name]*plan{}}
}

func (k *Masker) planFor(ns namespace.Name) *plan {
	if k.current != nil && k.current.ns == ns {
		return k.current
	}
	if k.current = k.plans[ns]; k.current == nil {
		if len(k.plans) >= maxPlans {
			clear(k.plans)
		}
		k.current = k.mask.plan(namespace.Name(strings.Clone(string(ns))))
		k.plans[k.current.ns] = k.current
	}
	return k.current
}

// Apply points the change's After, Before, Delta and Key at masked copies, which are valid until the next Apply.
// Exclusions come first, then each rename in order.
//
// Key loses or renames shard key fields like any others, and always keeps its _id as it is. So whatever needs
// MongoDB's own key, such as a lookup, comes first. After an error, which means malformed BSON, c is as it was.
func (k *Masker) Apply(c *change.Change) error {
	if len(k.mask.rules) == 0 {
		return nil
	}
	p := k.planFor(c.NS)
	if len(p.hidden.exclude) == 0 && len(p.renames) == 0 {
		return nil
	}
	// An Editor keeps its error, through the renames too.
	after, _ := k.after.Document(c.After, p.hidden)
	before, _ := k.before.Document(c.Before, p.hidden)
	delta, _ := k.delta.Delta(c.Delta, p.hidden)
	key, _ := k.key.Key(c.Key, p.hidden)
	for _, r := range p.renames {
		after = k.after.renamed(after, r, "")
		before = k.before.renamed(before, r, "")
		if HasShardKey(key) {
			key = k.key.renamed(key, r, "_id")
		}
		if delta != nil {
			k.delta.begin(false)
			k.delta.renameDelta(delta, r)
			delta = k.delta.out
		}
	}
	if err := errors.Join(k.after.err, k.before.err, k.delta.err, k.key.err); err != nil {
		return fmt.Errorf("mask fields of %s: %w", c.NS, err)
	}
	c.After, c.Before, c.Delta, c.Key = after, before, delta, key
	return nil
}

func (e *Editor) renamed(doc bson.Raw, r rename, spared string) bson.Raw {
	if doc == nil {
		return nil
	}
	e.begin(false)
	e.rename(doc, r, false, spared)
	return e.out
}
