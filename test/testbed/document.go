package testbed

import "go.mongodb.org/mongo-driver/v2/bson"

// Document reads Extended JSON that is written in a test, and keeps the order of its fields. It panics on a mistake.
func Document(text string) (document bson.D) {
	if err := bson.UnmarshalExtJSON([]byte(text), false, &document); err != nil {
		panic(err)
	}
	return document
}

// Set is the update that sets one field.
func Set(field string, value any) bson.M { return bson.M{"$set": bson.M{field: value}} }

// UpTo returns the ids from 1 to last.
func UpTo(last int) []int {
	ids := make([]int, last)
	for i := range ids {
		ids[i] = i + 1
	}
	return ids
}

// WithIDs returns documents that have only an _id.
func WithIDs[ID any](ids ...ID) []any {
	documents := make([]any, len(ids))
	for i, id := range ids {
		documents[i] = bson.D{{Key: "_id", Value: id}}
	}
	return documents
}
