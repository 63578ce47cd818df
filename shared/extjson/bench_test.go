package extjson_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

type shape struct {
	name string
	doc  bson.Raw
}

func shapes(t testing.TB) []shape {
	var items, numbers bson.A
	for i := range 4 {
		items = append(items, bson.M{"sku": fmt.Sprint("SKU-4021", i), "name": "Walnut desk organiser", "quantity": i + 1, "price": 19.99})
	}
	wide := bson.M{}
	for i := range 100 {
		wide[fmt.Sprint("attribute", i)] = fmt.Sprint("value ", i)
		numbers = append(numbers, i*7919, int64(i)<<33, float64(i)*1.25, math.Sqrt(float64(i)))
	}
	order := bson.M{
		"_id": id, "number": int64(104233), "status": "paid", "gift": false, "coupon": nil, "total": 199.9,
		"created": bson.DateTime(1700000000123), "updated": bson.DateTime(1700000360000),
		"customer": bson.M{"id": id, "name": "Sample Customer", "email": "customer@example.com"},
		"address":  bson.M{"street": "12 Harbour Street", "city": "Wellington", "postcode": "6011", "country": "NZ"},
		"items":    items, "tags": bson.A{"priority", "repeat", "web"},
		"notes": strings.Repeat("Leave at the side door. ", 7),
	}
	return []shape{
		{"order", marshal(t, order)},
		{"wide", marshal(t, wide)},
		{"deep", marshal(t, nested(100))},
		{"numbers", marshal(t, bson.M{"numbers": numbers})},
		{"nonASCII", marshal(t, bson.M{"заметка": strings.Repeat("Оставьте у двери. 玄関に置いてください。Café \"Müller\" 😀\n", 10)})},
		{"rare", marshal(t, bson.M{
			"uuid": uuid, "price": bson.NewDecimal128(0x303c<<48, 15), "at": bson.Timestamp{T: 1700000000, I: 1},
			"pattern": bson.Regex{Pattern: "^a", Options: "im"}, "tiny": 1e-9,
		})},
	}
}

func BenchmarkAppendDocument(b *testing.B) {
	for _, shape := range shapes(b) {
		run := func(name string, write func([]byte, bson.Raw) ([]byte, error)) {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(shape.doc)))
				b.ReportAllocs()
				var buffer []byte
				var err error
				for b.Loop() {
					buffer, err = write(buffer[:0], shape.doc)
				}
				require.NoError(b, err)
			})
		}
		run("relaxed", extjson.Relaxed.AppendDocument)
		run("debezium", extjson.DebeziumStrict.Quoted().AppendDocument)
		run("driver", func(_ []byte, doc bson.Raw) ([]byte, error) { return bson.MarshalExtJSON(doc, false, false) })
	}
}
