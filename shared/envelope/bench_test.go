package envelope_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/template"
)

type workload struct {
	name    string
	options envelope.Options
}

func workloads(t testing.TB) []workload {
	templates, debezium := options(t, ""), options(t, "*")
	templates.TraceKey = compile(t, `{{join "_" record.region record.number}}`, template.Verbatim)
	templates.DataURI = compile(t, "https://admin.example.com/orders/{{record.after._id}}", template.URL)
	debezium.Format = envelope.Debezium
	return []workload{
		{"default", options(t, "")},
		{"all fields", options(t, "*")},
		{"nested excludes", options(t, "-after.card.number -after.items.cost")},
		{"templates", templates},
		{"debezium", debezium},
	}
}

func order(t testing.TB) envelope.Event {
	const item = `{"sku":"SKU-104233","name":"Walnut desk organiser","quantity":2,"price":34.5,"cost":11.25}`
	c := update(t)
	c.After = doc(t, `{"_id":{"$oid":"596e275826f08b2730779e1f"},"region":"eu","number":1042,"status":"paid",
		"placed":{"$date":"2024-06-04T12:30:00.250Z"},"total":{"$numberDecimal":"207.00"},
		"customer":{"name":"Example Trading Ltd","email":"orders@example.com","address":{"street":"12 Harbour Road","city":"Cork"}},
		"card":{"brand":"visa","number":"4111111111111111"},"items":[`+item+`,`+item+`,`+item+`],
		"tags":["gift","priority"],"notes":"Leave the parcel at the side entrance if nobody answers the bell."}`)
	c.Delta = doc(t, `{"updatedFields":{"status":"paid"},"removedFields":["hold"],"truncatedArrays":[{"field":"tags","newSize":2}]}`)
	return envelope.Event{Change: c, Seq: 4001, Now: now}
}

func TestEventsDoNotAllocate(t *testing.T) {
	e := inTransaction(t, order(t).Change)
	rest := options(t, "* schema -after.card")
	rest.Transactions, rest.TraceKey = true, compile(t, "{{missing}}{{source}}{{updatedFields.status}}", template.Verbatim)
	for _, load := range append(workloads(t), workload{"the rest", rest}) {
		w, buffer := envelope.New(load.options), make([]byte, 0, 1<<16)
		write := func() {
			_, _, err := w.AppendEvent(buffer, e)
			require.NoError(t, err)
		}
		write()
		require.Zero(t, testing.AllocsPerRun(20, write), load.name)
	}
}

// BenchmarkAppendEvent reports bytes of output per second.
func BenchmarkAppendEvent(b *testing.B) {
	for _, load := range workloads(b) {
		b.Run(load.name, func(b *testing.B) {
			w, e := envelope.New(load.options), order(b)
			var buffer []byte
			b.ReportAllocs()
			for b.Loop() {
				var err error
				if buffer, _, err = w.AppendEvent(buffer[:0], e); err != nil {
					b.Fatal(err)
				}
			}
			b.SetBytes(int64(len(buffer)))
		})
	}
}
