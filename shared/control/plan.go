package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
	"github.com/mongocdc/mongocdc/shared/suggest"
)

// Action is what applying does to a connection or a listener.
type Action string

// The actions.
const (
	Create    Action = "create"
	Update    Action = "update"
	Unchanged Action = "unchanged"
)

// Plan is what applying a file would do. Its JSON holds no secret.
type Plan struct {
	Connections []ConnectionPlan `json:"connections"`
	Listeners   []ListenerPlan   `json:"listeners"`
}

// ConnectionPlan is one connection's part of a plan.
type ConnectionPlan struct {
	Name         string   `json:"name"`
	Action       Action   `json:"action"`
	Consequences []string `json:"consequences,omitempty"`

	connection listener.Connection
}

// ListenerPlan is one listener's part of a plan.
type ListenerPlan struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Changed are the keys that an update changes.
	Changed []string `json:"changed,omitempty"`
	// Captures describes the selection, and Collections is what that comes to now.
	Captures     string            `json:"captures,omitempty"`
	Collections  []namespace.Name  `json:"collections,omitempty"`
	Consequences []string          `json:"consequences,omitempty"`
	Notes        listener.Problems `json:"notes,omitempty"`

	stored     store.Entry[store.Listener]
	next       store.Listener
	config     *listener.Config
	connection listener.Connection
	cluster    cursor.Cluster
}

// planner gathers every problem of a file in one pass.
type planner struct {
	*Control
	file        *listener.File
	connections map[string]ConnectionPlan
	listeners   map[string]store.Entry[store.Listener]
	problems    listener.Problems
	// reached are the outcomes of connecting, so that an unreachable server is waited for, and reported, once.
	reached map[target]*source.Deployment
}

type target struct {
	connection string
	driver     listener.Driver
}

// Plan checks a file against what is stored and against MongoDB, and changes nothing.
// If the file is at fault, the error is listener.Problems.
func (c *Control) Plan(ctx context.Context, file *listener.File) (*Plan, error) {
	p := &planner{Control: c, file: file, reached: map[target]*source.Deployment{}}
	defer func() {
		for _, mongo := range p.reached {
			if mongo != nil {
				mongo.Close()
			}
		}
	}()
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	plan := &Plan{Connections: []ConnectionPlan{}, Listeners: []ListenerPlan{}}
	for _, connection := range file.Connections {
		plan.Connections = append(plan.Connections, p.planConnection(connection))
	}
	for _, spec := range file.Listeners {
		l, err := p.planListener(ctx, spec)
		if err != nil {
			return nil, err
		}
		plan.Listeners = append(plan.Listeners, l)
	}
	for _, connection := range plan.Connections {
		used := slices.ContainsFunc(file.Listeners, func(l listener.Listener) bool { return l.Connection == connection.Name })
		if connection.Action != Unchanged && !used {
			p.connect(ctx, connection.connection, p.driverOf(connection.Name))
		}
	}
	if len(p.problems) > 0 {
		slices.SortStableFunc(p.problems, func(a, b listener.Problem) int { return a.Line - b.Line })
		return nil, p.problems
	}
	return plan, nil
}

func (p *planner) load(ctx context.Context) error {
	connections, err := p.Store.Connections.List(ctx)
	if err != nil {
		return err
	}
	listeners, err := p.Store.Listeners.List(ctx)
	p.connections, p.listeners = map[string]ConnectionPlan{}, map[string]store.Entry[store.Listener]{}
	for _, entry := range connections {
		p.connections[entry.Key] = ConnectionPlan{Name: entry.Key, Action: Unchanged, connection: entry.Value}
	}
	for _, entry := range listeners {
		p.listeners[entry.Key] = entry
	}
	return err
}

// report records an error as problems of the file, at a key unless they name their own. It reports whether there was one.
func (p *planner) report(listenerName, key string, err error) bool {
	problems, ok := errors.AsType[listener.Problems](err)
	if !ok && err != nil {
		problems = listener.Problems{{Listener: listenerName, Key: key, Message: err.Error()}}
	}
	p.problems = append(p.problems, p.located(problems)...)
	return err != nil
}

func (p *planner) located(problems listener.Problems) listener.Problems {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Line = p.file.Line(problems[i].Listener, problems[i].Key)
	}
	return problems
}

// planListener returns an error only if NATS fails.
func (p *planner) planListener(ctx context.Context, spec listener.Listener) (plan ListenerPlan, err error) {
	plan = ListenerPlan{Name: spec.Name, Action: Create, stored: p.listeners[spec.Name]}
	connection, known := p.connections[spec.Connection]
	if !known {
		fix := suggest.Fix(spec.Connection, slices.Sorted(maps.Keys(p.connections)), "add it under connections")
		p.report(spec.Name, "connection", fmt.Errorf("there is no connection %q; %s", spec.Connection, fix))
		return plan, nil
	}
	stored := plan.stored.Value
	secrets := stored.Spec
	if connection.Action != Unchanged {
		secrets.Connection = "" // a stored password does not follow a connection elsewhere
	}
	if spec, err = spec.RestoreSecrets(secrets); p.report(plan.Name, "", err) || connection.connection.URI == "" {
		return plan, nil
	}
	if stored.Phase == store.Live {
		plan.Action, plan.Changed = Update, changedKeys(stored.Spec, spec)
		if len(plan.Changed) == 0 && connection.Action == Unchanged && !hasMoved(stored, connection.connection) {
			plan.Action = Unchanged
			return plan, nil
		}
	}
	plan.connection, plan.next.Spec = connection.connection, spec
	return plan, p.examine(ctx, &plan)
}

// changedKeys compares two listeners as they are stored.
func changedKeys(old, next listener.Listener) (changed []string) {
	var members [2]map[string]json.RawMessage
	for i, l := range []listener.Listener{old, next} {
		text, _ := json.Marshal(l) // plain data
		_ = json.Unmarshal(text, &members[i])
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(members[0])), maps.Keys(members[1]))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return bytes.Equal(members[0][key], members[1][key]) })
}
