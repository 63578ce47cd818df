package listener

import (
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

func (c *compiler) snapshot() {
	c.Snapshot = Snapshot{
		Mode:           c.snapshotMode(),
		NewCollections: c.flag("snapshot.new.collections"),
		ApplyPipeline:  c.flag("snapshot.apply.pipeline"),
		Includes:       c.snapshotIncludes(),
		Overrides:      c.snapshotFilters(),
		Threads:        int(c.number("snapshot.max.threads")),
		FetchSize:      int(c.number("snapshot.fetch.size")),
		ChunkSize:      int(c.number("incremental.snapshot.chunk.size")),
	}
}

func (c *compiler) snapshotMode() SnapshotMode {
	const data, stream, onError = snapshotFlag + "snapshot.data", snapshotFlag + "start.stream", snapshotFlag + "snapshot.on.data.error"
	key, mode := propertyKey("snapshot.mode"), SnapshotMode(c.text("snapshot.mode"))
	if mode != byFlags {
		c.needs("snapshot.mode: configuration_based", data, stream, onError)
	}
	switch {
	case mode == never:
	case mode == custom:
		c.refuse(key, &fault{"custom is not supported: " + javaPlugin, "choose no_data, when_needed, initial, initial_only or always"})
	case mode != byFlags:
		return mode
	case c.flag(data) && c.flag(stream):
		return Always
	case c.flag(data):
		return InitialOnly
	case !c.flag(stream):
		c.refuse(key, &fault{"these flags ask for neither a snapshot nor changes", "set " + stream + ", or choose a mode such as no_data"})
	case c.flag(onError):
		c.refuse(key, &fault{"no mode here goes on after lost history without a snapshot", "choose when_needed, or no_data and reset the cursor when that happens"})
	}
	return NoData
}

func (c *compiler) snapshotIncludes() func(namespace.Name) bool {
	list := c.nameList("snapshot.include.collection.list", false)
	return func(ns namespace.Name) bool { return list.admits(string(ns)) }
}

func (c *compiler) snapshotFilters() map[namespace.Name]bson.Raw {
	listed := map[string]bool{}
	for _, name := range splitList(c.text(overrides), false) {
		if listed[name] = true; c.Properties[overrides+"."+name] == "" && !c.mistyped(overrides+"."+name) {
			c.refuse(propertyKey(overrides), faultf("add the property "+overrides+".<db>.<collection> for it, in the same letter case", "%s has no filter", quote(name)))
		}
	}
	var filters map[namespace.Name]bson.Raw
	for _, property := range slices.Sorted(maps.Keys(c.Properties)) {
		name, ok := strings.CutPrefix(property, overrides+".")
		if !ok {
			continue
		}
		key, ns := propertyKey(property), namespace.Name(name)
		switch {
		case ns.Collection() == "":
			c.refuse(key, faultf("put its database and a dot in front", "%s is not a full name", quote(name)))
		case !listed[name]:
			c.refuse(key, &fault{"Debezium ignores a filter whose collection is not listed", "list " + name + " in the property " + overrides})
		case !c.Selection.Includes(ns):
			c.note(key, &fault{"has no effect, as the listener does not capture this collection", "check its spelling and letter case"})
		}
		if filter := c.filter(key, c.Properties[property]); filter != nil {
			if filters == nil {
				filters = map[namespace.Name]bson.Raw{}
			}
			filters[ns] = filter
		}
	}
	return filters
}
