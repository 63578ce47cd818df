package shop

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// maxOpenOrders keeps the collection small, however long traffic runs.
const maxOpenOrders = 20

// Traffic is a shop at work on the collection "orders": each order is placed, paid, shipped and at last deleted.
type Traffic struct {
	collection *mongo.Collection
	orders     *Orders
	open       []Order
}

// NewTraffic returns traffic for a database.
func NewTraffic(db *mongo.Database) *Traffic {
	return &Traffic{collection: db.Collection("orders"), orders: NewOrders(uint64(time.Now().UnixNano()))}
}

// Run makes one write in each interval until ctx ends. It reports a failed write, and goes on.
func (t *Traffic) Run(ctx context.Context, interval time.Duration, report func(error)) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if err := t.write(ctx); err != nil && !errors.Is(err, context.Canceled) {
				report(err)
			}
		}
	}
}

func (t *Traffic) write(ctx context.Context) error {
	// The fewer orders are open, the likelier a new one.
	i := t.orders.random.IntN(min(len(t.open)+2, maxOpenOrders))
	if i >= len(t.open) {
		t.orders.Clock = time.Now()
		order := t.orders.Next()
		t.open = append(t.open, order)
		_, err := t.collection.InsertOne(ctx, order)
		return err
	}

	order := &t.open[i]
	switch order.Status {
	case "new":
		order.Status = "paid"
	case "paid":
		order.Status = "shipped"
	default:
		_, err := t.collection.DeleteOne(ctx, bson.M{"_id": order.ID})
		t.open = append(t.open[:i], t.open[i+1:]...)
		return err
	}
	_, err := t.collection.UpdateByID(ctx, order.ID, bson.M{"$set": bson.M{"status": order.Status, "updatedAt": time.Now()}})
	return err
}
