// Package shop makes up the orders of a web shop, as sample data.
package shop

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Order is a document of about 900 bytes, with the types that applications commonly store.
type Order struct {
	ID       bson.ObjectID   `bson:"_id"`
	Number   int64           `bson:"number"`
	Region   string          `bson:"region"`
	Status   string          `bson:"status"`
	Customer Customer        `bson:"customer"`
	Address  Address         `bson:"address"`
	Items    []Item          `bson:"items"`
	Total    bson.Decimal128 `bson:"total"`
	Card     Card            `bson:"card"`
	Currency string          `bson:"currency"`
	Gift     bool            `bson:"gift"`
	Tags     []string        `bson:"tags"`
	Notes    string          `bson:"notes"`
	Created  time.Time       `bson:"createdAt"`
	Updated  time.Time       `bson:"updatedAt"`
}

// Customer placed an order.
type Customer struct {
	ID    bson.ObjectID `bson:"id"`
	Name  string        `bson:"name"`
	Email string        `bson:"email"`
}

// Address is where an order goes.
type Address struct {
	Street   string     `bson:"street"`
	City     string     `bson:"city"`
	Postcode string     `bson:"postcode"`
	Location [2]float64 `bson:"location"`
}

// Item is a line of an order.
type Item struct {
	SKU      string  `bson:"sku"`
	Name     string  `bson:"name"`
	Quantity int32   `bson:"quantity"`
	Price    float64 `bson:"price"`
}

// Card paid for an order.
type Card struct {
	Brand string `bson:"brand"`
	Last4 string `bson:"last4"`
}

// Orders generates orders with rising numbers and ids.
type Orders struct {
	// Clock is when the last order was placed.
	Clock  time.Time
	random *rand.Rand
	number int64
}

// NewOrders returns a generator. The same seed gives the same orders.
func NewOrders(seed uint64) *Orders {
	return &Orders{Clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), random: rand.New(rand.NewPCG(seed, 0))}
}

// Take returns the next n orders, in the form that InsertMany takes.
func (o *Orders) Take(n int) []any {
	orders := make([]any, n)
	for i := range orders {
		orders[i] = o.Next()
	}
	return orders
}

// Next returns the next order. Its status is "new".
func (o *Orders) Next() Order {
	o.number++
	o.Clock = o.Clock.Add(time.Duration(1+o.random.IntN(500)) * time.Millisecond)
	customer := fmt.Sprintf("Customer %05d", o.random.IntN(100_000))
	order := Order{
		ID:     o.id(),
		Number: o.number,
		Region: o.pick("eu", "us", "apac"),
		Status: "new",
		Customer: Customer{
			ID:    o.id(),
			Name:  customer,
			Email: strings.ToLower(strings.ReplaceAll(customer, " ", ".")) + "@example.com",
		},
		Address: Address{
			Street:   fmt.Sprint(1+o.random.IntN(200), " ", o.pick("Harbour Road", "Mill Lane", "Station Street")),
			City:     o.pick("Lisbon", "Zürich", "Chicago", "São Paulo", "Osaka", "Melbourne"),
			Postcode: fmt.Sprintf("%05d", o.random.IntN(100_000)),
			Location: [2]float64{float64(o.random.IntN(3_600_000)-1_800_000) / 1e4, float64(o.random.IntN(900_000)) / 1e4},
		},
		Card:     Card{Brand: o.pick("visa", "mastercard", "amex"), Last4: fmt.Sprintf("%04d", o.random.IntN(10_000))},
		Currency: o.pick("EUR", "USD", "JPY"),
		Gift:     o.random.IntN(10) == 0,
		Tags:     []string{o.pick("web", "app", "phone"), o.pick("standard", "express", "pickup")},
		Notes:    o.pick("Leave it with the neighbour if nobody is at home.", `Ring twice: the bell says "Workshop".`),
		Created:  o.Clock,
		Updated:  o.Clock,
	}
	total := 0
	for range 3 + o.random.IntN(4) {
		quantity, cents := 1+o.random.IntN(4), 199+o.random.IntN(15_000)
		total += quantity * cents
		order.Items = append(order.Items, Item{
			SKU:      fmt.Sprintf("SKU-%06d", o.random.IntN(1_000_000)),
			Name:     o.pick("Oak", "Steel", "Linen", "Ceramic") + " " + o.pick("desk lamp", "serving tray", "plant pot"),
			Quantity: int32(quantity),
			Price:    float64(cents) / 100,
		})
	}
	order.Total, _ = bson.ParseDecimal128(fmt.Sprintf("%d.%02d", total/100, total%100))
	return order
}

func (o *Orders) pick(choices ...string) string { return choices[o.random.IntN(len(choices))] }

func (o *Orders) id() (id bson.ObjectID) {
	binary.BigEndian.PutUint32(id[0:], uint32(o.Clock.Unix()))
	binary.BigEndian.PutUint32(id[4:], uint32(o.number))
	binary.BigEndian.PutUint32(id[8:], o.random.Uint32())
	return id
}
