package cursor

import (
	"slices"
	"strings"
)

// Cluster is what tells one MongoDB deployment from another. A cursor's times would be accepted by any of them.
type Cluster struct {
	// ID is the replica set's or sharded cluster's own id, which not every user may read.
	ID      string   `json:"id,omitempty"`
	SetName string   `json:"setName,omitempty"`
	Hosts   []string `json:"hosts,omitempty"`
	// Collections are the UUIDs of a few captured collections.
	Collections []string `json:"collections,omitempty"`
}

// Same reports whether both describe one deployment. Without ids, a shared host or collection is the evidence.
func (c Cluster) Same(other Cluster) bool {
	if c.ID != "" && other.ID != "" {
		return c.ID == other.ID
	}
	return c.SetName == other.SetName && (overlap(c.Hosts, other.Hosts) || overlap(c.Collections, other.Collections))
}

func (c Cluster) String() string {
	return strings.TrimPrefix(c.SetName+"/", "/") + strings.Join(c.Hosts, ",")
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
