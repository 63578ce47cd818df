package failures

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

const listenerMetadata = "mongocdc.listener"

// Provision makes what a listener's errors and retries need, for each of its subscribers. It is called at each apply.
func Provision(ctx context.Context, conn *bus.Conn, l store.Listener) error {
	shelfConfig := func(stage bus.Stage, keep time.Duration) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: l.Pipe().Stream(stage), Subjects: []string{subjectPrefix(l.Instance, stage) + ">"},
			MaxMsgsPerSubject: 1, MaxAge: keep, Metadata: map[string]string{listenerMetadata: l.Key()},
		}
	}
	retries := jetstream.StreamConfig{Name: page.RetryStream(l.Spec.Name), Subjects: []string{page.RetrySubject(l.Spec.Name, "*")}}
	for _, config := range []jetstream.StreamConfig{shelfConfig(openStage, 0), shelfConfig(resolvedStage, KeepResolved), retries} {
		if err := conn.CreateStream(ctx, config); err != nil {
			return err
		}
	}
	for _, subscriber := range l.Spec.AllSubscribers() {
		if _, err := conn.JetStream.CreateOrUpdateConsumer(ctx, retries.Name, retryConsumer(l, subscriber)); err != nil {
			return bus.Explain(err)
		}
	}
	return nil
}

func retryConsumer(l store.Listener, subscriber listener.Subscriber) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: subscriber.Name, FilterSubject: page.RetrySubject(l.Spec.Name, subscriber.Name),
		AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: 1, AckWait: subscriber.AckWait,
	}
}

// Dismantle removes a listener's errors and retries. Doing it twice does nothing.
func Dismantle(ctx context.Context, conn *bus.Conn, l store.Listener) error {
	pipe := l.Pipe()
	err := conn.DeleteStreams(ctx, pipe.Stream(openStage), pipe.Stream(resolvedStage), page.RetryStream(l.Spec.Name), "OBJ_"+copiesBucket(pipe))
	if err != nil {
		return err
	}
	table, err := progressTable(ctx, conn)
	if err != nil {
		return err
	}
	return table.Delete(ctx, l.Key())
}
