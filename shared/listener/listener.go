// Package listener reads, checks and writes the listener file, and compiles a listener into what the services use.
//
// keys.go describes each key once, and table.go each of Debezium's properties. Reading (parse.go), writing (write.go)
// and the JSON Schema follow from those. The compile files check keys against each other, and fill in a Config.
package listener

import (
	"time"

	"github.com/mongocdc/mongocdc/shared/envelope"
)

// File is a listener file that has passed every check that needs no server.
type File struct {
	Connections []Connection
	Listeners   []Listener

	// lines holds each listener's by its name, and those of the connections under "".
	lines map[string]lines
}

// Connection is a MongoDB deployment. Its JSON is a stored format.
type Connection struct {
	Name string `json:"name"`
	// URI is kept as written, with any ${NAME} in it.
	URI string `json:"uri"`
}

// Listener is one listener as its author meant it: spelling is normalised and defaults are filled in.
// Its JSON is a stored format, and two listeners with the same JSON behave alike.
type Listener struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Connection  string `json:"connection"`
	// Collections are as typed: "users" or "db2.products".
	Collections []string `json:"collections,omitempty"`
	// Where and Pipeline are text in mongosh syntax.
	Where            string            `json:"where,omitempty"`
	Pipeline         string            `json:"pipeline,omitempty"`
	Properties       map[string]string `json:"properties,omitempty"`
	Fields           []string          `json:"fields"`
	PageSize         int               `json:"pageSize"`
	MaxWaitTime      time.Duration     `json:"maxWaitTime"`
	TraceKeyTemplate string            `json:"traceKeyTemplate,omitempty"`
	DataURITemplate  string            `json:"dataURITemplate,omitempty"`
	SkipRetries      bool              `json:"skipRetries,omitempty"`
	Format           envelope.Format   `json:"format"`
	StartAt          string            `json:"startAt,omitempty"`
	Subscribers      []Subscriber      `json:"subscribers,omitempty"`
	Order            Order             `json:"order"`
	Output           Output            `json:"output"`
	Schemas          bool              `json:"schemas,omitempty"`
	Webhook          *Webhook          `json:"webhook,omitempty"`
	Retention        Retention         `json:"retention"`
}

// Subscriber is a durable consumer that `apply` makes.
type Subscriber struct {
	Name    string        `json:"name"`
	AckWait time.Duration `json:"ackWait"`
}

// Webhook is where pages are POSTed. Its values are kept as written, with any ${NAME} in them.
type Webhook struct {
	URL     string            `json:"url"`
	Secret  string            `json:"secret,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Retention says how long acknowledged pages are kept, and how much room all pages may take.
type Retention struct {
	Age      time.Duration `json:"age"`
	Bytes    uint64        `json:"bytes"`
	WhenFull WhenFull      `json:"whenFull"`
}

// Order says which events keep their order.
type Order string

// The values of `order`.
const (
	OrderCollection Order = "collection"
	OrderListener   Order = "listener"
)

// Output says how events are published.
type Output string

// The values of `output`.
const (
	OutputPages  Output = "pages"
	OutputEvents Output = "events"
)

// WhenFull says what happens when unacknowledged pages fill the retention limit.
type WhenFull string

// The values of `retention.whenFull`.
const (
	Wait       WhenFull = "wait"
	DropOldest WhenFull = "drop-oldest"
)
