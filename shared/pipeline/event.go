package pipeline

import "slices"

const (
	operationType = "operationType"
	afterImage    = "fullDocument"
	beforeImage   = "fullDocumentBeforeChange"
	delta         = "updateDescription"
)

var (
	// essential fields say what happened to which document, and when.
	essential = []string{"_id", operationType, "ns", "documentKey", "clusterTime"}
	// identity is what an event keeps, whatever the stages do.
	identity = slices.Concat(essential, []string{"to", "wallTime", "lsid", "txnNumber"})
	// content is what the stages are free to reshape.
	content = []string{afterImage, beforeImage, delta}
	// eventFields are all the top-level fields of MongoDB's change events.
	eventFields = slices.Concat(identity, content, []string{"collectionUUID", "operationDescription", "commitTimestamp", "nsType", "splitEvent"})

	// structural operations happen to a collection or a database, and bypass the stages.
	structural = []string{"drop", "rename", "dropDatabase", "invalidate"}
	operations = slices.Concat([]string{"insert", "update", "replace", "delete"}, structural, []string{
		"create", "createIndexes", "dropIndexes", "modify", "shardCollection", "reshardCollection", "refineCollectionShardKey",
	})
)
