package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed/shop"
)

// shape returns a generator of documents, each with an ObjectId as its _id.
type shape func() func() any

func orders() func() any {
	generator := shop.NewOrders(1)
	return func() any { return generator.Next() }
}

// generated is a shape whose fields come from a seeded source.
func generated(fields func(*rand.Rand) bson.D) shape {
	return func() func() any {
		random := rand.New(rand.NewPCG(1, 0))
		return func() any { return append(bson.D{{Key: "_id", Value: bson.NewObjectID()}}, fields(random)...) }
	}
}

const (
	latin    = "abcdefghijklmnopqrstuvwxyz"
	nonASCII = "абвгдежзиклмнопр日本語漢字東京大阪市場éñüßø😀🚀"
)

// prose is about size bytes of random words, which compress far worse than real text.
func prose(random *rand.Rand, alphabet string, size int) string {
	letters := []rune(alphabet)
	var text strings.Builder
	for text.Len() < size {
		for range 2 + random.IntN(8) {
			text.WriteRune(letters[random.IntN(len(letters))])
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// articles have about size bytes, in paragraphs of up to 500.
func articles(alphabet string, size int) shape {
	return generated(func(random *rand.Rand) bson.D {
		var paragraphs []string
		for left := size; left > 0; left -= 500 {
			paragraphs = append(paragraphs, prose(random, alphabet, min(left, 500)))
		}
		return bson.D{{Key: "views", Value: random.Int32()}, {Key: "body", Value: paragraphs}}
	})
}

var wide = generated(func(random *rand.Rand) (fields bson.D) {
	for i := range 300 {
		values := []any{random.Int32N(1000), prose(random, latin, 4), random.IntN(2) == 0}
		fields = append(fields, bson.E{Key: fmt.Sprint("field", i), Value: values[i%len(values)]})
	}
	return fields
})

var deep = generated(func(random *rand.Rand) (fields bson.D) {
	for level := range 40 {
		fields = bson.D{{Key: "level", Value: level}, {Key: "name", Value: prose(random, latin, 4)}, {Key: "child", Value: append(bson.D{}, fields...)}}
	}
	return fields
})

var numeric = generated(func(random *rand.Rand) bson.D {
	samples, counters := make([]float64, 100), make([]int64, 30)
	for i := range samples {
		samples[i] = random.NormFloat64()
	}
	for i := range counters {
		counters[i] = random.Int64N(1 << 40)
	}
	return bson.D{{Key: "samples", Value: samples}, {Key: "counters", Value: counters}}
})
