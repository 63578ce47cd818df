// Package page holds what subscribers see: the JSON of pages, events and notices, and the subjects that carry them.
// It imports nothing but the standard library.
package page

import (
	"encoding/json"
	"time"
)

// MaxBytes is the size that a page never passes.
const MaxBytes = 5_000_000

// Page is one message on a listener's subject.
type Page struct {
	Listener string `json:"listener"`
	// Instance changes only when a listener is deleted and made again.
	Instance string  `json:"instance"`
	Page     uint64  `json:"page"`
	Events   []Event `json:"events"`
	// Notice follows the page's events.
	Notice *Notice `json:"notice,omitempty"`
}

// Event is one change or snapshot row.
type Event struct {
	// Seq counts a listener's events from 1, without gaps.
	Seq uint64 `json:"seq"`
	// Op is r (snapshot), c, u or d.
	Op string `json:"op"`
	NS string `json:"ns"`
	// Key is the document's _id. KeyRef replaces it when it is too large for a page.
	Key    json.RawMessage `json:"key,omitempty"`
	KeyRef *Ref            `json:"keyRef,omitempty"`
	// DocumentKey adds the shard key, on a sharded collection.
	DocumentKey    json.RawMessage `json:"documentKey,omitempty"`
	DocumentKeyRef *Ref            `json:"documentKeyRef,omitempty"`
	// Left marks a delete that stands for a document which no longer matches the listener's `where`.
	Left     bool   `json:"left,omitempty"`
	TraceKey string `json:"traceKey"`
	DataURI  string `json:"dataURI,omitempty"`
	// Record holds the listener's fields. RecordRef replaces it when it is too large for a page.
	Record    json.RawMessage `json:"record,omitempty"`
	RecordRef *Ref            `json:"recordRef,omitempty"`
	// RetryOf is the id of the error that this event retries.
	RetryOf string `json:"retryOf,omitempty"`
}

// Ref names JSON in a JetStream Object Store. It is kept for as long as its page.
type Ref struct {
	Bucket string `json:"bucket"`
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
}

// NoticeType says what a notice announces.
type NoticeType string

// The types of notice.
const (
	SnapshotStarted  NoticeType = "snapshot_started"
	SnapshotFinished NoticeType = "snapshot_finished"
	Drop             NoticeType = "drop"
	Rename           NoticeType = "rename"
	Gap              NoticeType = "gap"
	Skipped          NoticeType = "skipped"
	TransactionEnd   NoticeType = "transaction_end"
)

// Notice announces something other than a change to one document.
type Notice struct {
	Type NoticeType `json:"type"`
	// Namespaces are the collections concerned. After a drop or a rename, none of them holds what it held before.
	Namespaces []string `json:"namespaces"`
	// All says that a snapshot or a gap also concerns selected collections that Namespaces does not list.
	All bool `json:"all,omitempty"`

	// From and To are the old and new name in a rename, and RFC 3339 times in a gap.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Time is when a collection was dropped or renamed, or a transaction committed.
	Time   time.Time `json:"time,omitzero"`
	Reason string    `json:"reason,omitempty"`

	// FromSeq is the first seq after a snapshot began. When a finished snapshot is Complete, whatever a copy of its
	// namespaces last wrote before FromSeq no longer exists.
	FromSeq  uint64  `json:"fromSeq,omitempty"`
	Complete *bool   `json:"complete,omitempty"`
	Rows     *uint64 `json:"rows,omitempty"`

	// Key is the _id of a skipped document.
	Key json.RawMessage `json:"key,omitempty"`

	// Transaction is the id of a transaction that has ended, and Events the number of its events.
	Transaction string `json:"transaction,omitempty"`
	Events      uint64 `json:"events,omitempty"`
}
