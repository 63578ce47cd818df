package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
)

// Provision makes the streams of a new listener. Its pages are stored from sequence firstPage on.
// Doing it twice does nothing. No stream has a limit of the server's: the services remove what they are done with.
func (c *Conn) Provision(ctx context.Context, pipe Pipe, firstPage uint64) error {
	for _, stage := range Stages {
		err := c.CreateStream(ctx, jetstream.StreamConfig{
			Name:               pipe.Stream(stage),
			Subjects:           []string{pipe.subject(stage, AllTopics)},
			AllowAtomicPublish: true,
			AllowDirect:        true,
		})
		if err != nil {
			return err
		}
	}
	if _, err := c.JetStream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: pipe.Records(), Replicas: c.replicas}); err != nil {
		return Explain(err)
	}
	return c.CreateStream(ctx, jetstream.StreamConfig{
		Name:               page.Stream(pipe.Listener),
		Description:        "Pages of instance " + pipe.Instance, // so that another instance's stream is not taken over
		Subjects:           []string{page.Subject(pipe.Listener), page.NoticeSubject(pipe.Listener)},
		AllowAtomicPublish: true,
		FirstSeq:           firstPage,
	})
}

// CreateStream makes a stream on disk, with the connection's number of replicas, that never discards a message.
func (c *Conn) CreateStream(ctx context.Context, config jetstream.StreamConfig) error {
	config.Replicas, config.Discard = c.replicas, jetstream.DiscardNew
	stream, err := c.JetStream.CreateStream(ctx, config)
	if err != nil {
		return fmt.Errorf("create stream %s: %w", config.Name, Explain(err))
	}
	if config.AllowAtomicPublish && !stream.CachedInfo().Config.AllowAtomicPublish {
		return fmt.Errorf("NATS %s has no atomic batches; upgrade to nats-server 2.12 or later", c.NATS.ConnectedServerVersion())
	}
	return nil
}

// CheckSubjects fails if a stream other than the listener's own already takes any of the subjects.
func (c *Conn) CheckSubjects(ctx context.Context, listener string, subjects []string) error {
	for _, subject := range subjects {
		owner, err := c.JetStream.StreamNameBySubject(ctx, subject)
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return Explain(err)
		}
		if err == nil && owner != page.Stream(listener) {
			return fmt.Errorf("the stream %s already takes the subjects %s", owner, subject)
		}
	}
	return nil
}

// AddSubjects lets a listener's pages stream take more subjects. None is ever taken away, since messages for it may
// still be on their way.
func (c *Conn) AddSubjects(ctx context.Context, listener string, subjects []string) error {
	stream, err := c.Stream(ctx, page.Stream(listener))
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	had := slices.Clone(config.Subjects)
	for _, subject := range subjects {
		// A stream's subjects may not overlap, so of two that do, the wider one stays.
		if !slices.ContainsFunc(config.Subjects, func(old string) bool { return covers(old, subject) }) {
			config.Subjects = append(slices.DeleteFunc(config.Subjects, func(old string) bool { return covers(subject, old) }), subject)
		}
	}
	if slices.Equal(config.Subjects, had) {
		return nil
	}
	if _, err = c.JetStream.UpdateStream(ctx, config); err != nil {
		return Explain(err)
	}
	return nil
}

// covers compares two subjects that are literal, or end in the wildcard >.
func covers(wide, narrow string) bool {
	root, isWildcard := strings.CutSuffix(wide, ">")
	return wide == narrow || isWildcard && strings.HasPrefix(narrow, root)
}

// Dismantle removes a listener's streams, with all that they hold. Doing it twice does nothing.
func (c *Conn) Dismantle(ctx context.Context, pipe Pipe) error {
	names := []string{page.Stream(pipe.Listener), pipe.recordsStream()}
	for _, stage := range Stages {
		names = append(names, pipe.Stream(stage))
	}
	return c.DeleteStreams(ctx, names...)
}

// DeleteStreams removes those of the streams that exist.
func (c *Conn) DeleteStreams(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := c.JetStream.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return Explain(err)
		}
	}
	return nil
}
