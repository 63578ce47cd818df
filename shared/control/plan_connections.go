package control

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

func (p *planner) planConnection(connection listener.Connection) ConnectionPlan {
	stored, exists := p.connections[connection.Name]
	plan := ConnectionPlan{Name: connection.Name, Action: Create}
	var err error
	if plan.connection, err = connection.RestoreSecrets(stored.connection); p.report("", "", err) {
		plan.Action = Unchanged // nothing to try
	} else if plan.connection == stored.connection {
		plan.Action = Unchanged
	} else if exists {
		plan.Action = Update
		for _, other := range p.outsiders(connection.Name) {
			plan.Consequences = append(plan.Consequences, fmt.Sprintf("the listener %s, which is not in this file, uses it too", other.Spec.Name))
			if hasMoved(other, plan.connection) {
				plan.Consequences = append(plan.Consequences, fmt.Sprintf("%s stays on the database %s until it is applied again", other.Spec.Name, other.Database))
			}
			if holdsPassword(other.Spec) {
				p.report("", uriKey(connection.Name), fmt.Errorf(
					"the listener %s would send its stored mongodb.password to the new uri; put that listener in this file too", other.Spec.Name))
			}
		}
	}
	p.connections[connection.Name] = plan
	return plan
}

// outsiders are the stored listeners that use a connection and are not in the file.
func (p *planner) outsiders(connection string) (others []store.Listener) {
	for _, name := range slices.Sorted(maps.Keys(p.listeners)) {
		inFile := slices.ContainsFunc(p.file.Listeners, func(l listener.Listener) bool { return l.Name == name })
		if l := p.listeners[name].Value; !inFile && l.Spec.Connection == connection {
			others = append(others, l)
		}
	}
	return others
}

// driverOf is the `mongodb.*` properties to try a connection with when no listener in the file uses it.
func (p *planner) driverOf(connection string) listener.Driver {
	for _, other := range p.outsiders(connection) {
		if config, err := other.Compile(); err == nil && !holdsPassword(other.Spec) {
			return config.Driver
		}
	}
	return listener.Driver{}
}

// hasMoved reports whether a listener's connection is known to name another database than when it was last applied.
func hasMoved(l store.Listener, connection listener.Connection) bool {
	database, err := source.DatabaseOf(connection)
	return err == nil && database != l.Database
}

func holdsPassword(l listener.Listener) bool { return l.Properties["mongodb.password"] != "" }

func uriKey(connection string) string { return "connections." + connection + ".uri" }

// connect returns nil after reporting a problem.
func (p *planner) connect(ctx context.Context, connection listener.Connection, driver listener.Driver) *source.Deployment {
	key := target{connection.Name, driver}
	if _, tried := p.reached[key]; !tried {
		mongo, err := source.Connect(ctx, connection, driver)
		p.report("", uriKey(connection.Name), err)
		p.reached[key] = mongo
	}
	return p.reached[key]
}
