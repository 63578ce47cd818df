package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// An offset is how far Debezium's MongoDB connector has read.
type offset struct {
	Seconds json.Number `json:"sec"`
	Token   string      `json:"resume_token"`
	// InSnapshot is a boolean, or its text in stores that keep only text.
	InSnapshot json.RawMessage `json:"initsync"`
	// Backfills is set while an incremental snapshot is running.
	Backfills string `json:"incremental_snapshot_collections"`

	damaged bool
}

// pickOffset returns the newest offset of the connector with this name and topic.prefix.
func pickOffset(entries []stored, name, prefix string) (*offset, error) {
	newest, prefixes := map[source]*offset{}, map[string]bool{}
	for _, entry := range entries {
		switch {
		case entry.source == source{} && len(entries) == 1:
			return entry.offset, nil
		case entry.source.Prefix != prefix:
			prefixes[entry.source.Prefix] = true
		case entry.offset == nil:
			delete(newest, entry.source)
		default:
			newest[entry.source] = entry.offset
		}
	}
	// A renamed or upgraded connector leaves its old entries behind.
	sources := slices.Collect(maps.Keys(newest))
	sources = preferring(sources, func(s source) bool { return s.connector == name })
	sources = preferring(sources, func(s source) bool { return s.ReplicaSet == "" })
	delete(prefixes, "")
	switch {
	case len(sources) == 1:
		return newest[sources[0]], nil
	case len(sources) > 1:
		return nil, fmt.Errorf("there are %d offsets for topic.prefix %s, from several connectors or shards; give only the one to start from, the oldest if in doubt", len(sources), prefix)
	case len(prefixes) > 0:
		return nil, fmt.Errorf("there is no offset for topic.prefix %s, only for %.200q; give this connector's offsets",
			prefix, strings.Join(slices.Sorted(maps.Keys(prefixes)), ", "))
	}
	return nil, fmt.Errorf("there is no offset for topic.prefix %s; give this connector's offsets, or none to start as a new connector would", prefix)
}

// preferring returns the sources that pass the test, or all of them if none does.
func preferring(sources []source, test func(source) bool) []source {
	if !slices.ContainsFunc(sources, test) {
		return sources
	}
	return slices.DeleteFunc(sources, func(s source) bool { return !test(s) })
}

// startAt returns the listener's startAt, which is empty if the offset is no cursor, and what is lost on the way.
func (o *offset) startAt() (start string, left []Left, err error) {
	const property = "offset"
	if o == nil || o.damaged {
		return "", nil, errors.New("the connector's offset is empty or cut short; stop the connector, and fetch it again")
	}
	if strings.Trim(string(o.InSnapshot), `"`) == "true" {
		return "", []Left{{property, "the connector was still in its snapshot (initsync), so this is no cursor; the listener starts afresh, as snapshot.mode says"}}, nil
	}
	if o.Backfills != "" {
		left = append(left, Left{property, "an incremental snapshot was not finished; run mongocdc snapshot for its collections"})
	}
	if o.Token != "" {
		return o.Token, left, nil
	}
	seconds, err := cmp.Or(o.Seconds, "0").Int64()
	if err != nil || seconds <= 0 {
		return "", nil, errors.New("the offset has neither a resume_token nor a time; give none, to start as a new connector would")
	}
	left = append(left, Left{property, "it has no resume_token, so the listener starts at its second, and may repeat the changes of that second"})
	return time.Unix(seconds, 0).UTC().Format(time.RFC3339), left, nil
}
