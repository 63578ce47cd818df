package testbed

import "go.mongodb.org/mongo-driver/v2/bson"

// Document reads Extended JSON that is written in a test, and keeps the order of its fields. It panics on a mistake.
func Document(text string) (document bson.D) {
	if err := bson.UnmarshalExtJSON([]byte(text), false, &document); err != nil {
		panic(err)
	}
	return document
}
