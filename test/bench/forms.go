package main

import "fmt"

// forms are settings that make the envelope-builder do more.
var forms = []struct {
	name  string
	lines []string
}{
	{"default", nil},
	{"`fields: '*'`", []string{"fields: '*'"}},
	{"nested excludes", []string{"fields: [after, -after.card.last4, -after.items.price, -after.customer.email]"}},
	{"both templates", []string{
		`traceKeyTemplate: '{{join "_" record.region record.number}}'`,
		"dataURITemplate: https://admin.example.com/orders/{{record.after._id}}",
	}},
	{"`format: debezium`", []string{"format: debezium"}},
}

func measureForms(r *rig) {
	r.measure("forms", func(r *rig) {
		b, p := r.prepare(insertsWorkload), r.startServices(r.startNATS())
		var contenders []func() sample
		for _, form := range forms {
			variant := b.with(form.lines...)
			variant.reshaped = form.name == "nested excludes"
			contenders = append(contenders, func() sample { return p.read(variant) })
		}
		t := newTable("Inserts under other settings", "listener", "events/s", "of the default", "bytes an event")
		all := repeat(contenders...)
		for i, form := range forms {
			t.add(form.name, all[i].rateCell(), ratio(all[i].rate(), all[0].rate()), fmt.Sprint(all[i][0].bytes/all[i][0].events))
		}
		t.print()
	})
}
