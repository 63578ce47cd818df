package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// SeverityOK is something that was checked, and is as it should be.
	SeverityOK Severity = "ok"
	// SeverityNote is worth knowing, and may well be meant.
	SeverityNote Severity = "note"
	// SeverityWarning is on its way to stopping a listener, or leaves something out of its events.
	SeverityWarning Severity = "warning"
	// SeverityError stops a listener now.
	SeverityError Severity = "error"
)

// Finding is one result of Check.
type Finding struct {
	// Listener is empty for a finding about NATS as a whole.
	Listener string   `json:"listener,omitempty"`
	Severity Severity `json:"severity"`
	// Topic is one of nats, state, connection, privileges, collections, pre-images, fields, oplog, pages and errors.
	Topic   string `json:"topic"`
	Message string `json:"message"`
	// Fix is what to do. A command in it is between backquotes.
	Fix string `json:"fix,omitempty"`
}

// findings collects those of one listener, or of NATS.
type findings struct {
	listener string
	list     []Finding
}

func (f *findings) add(severity Severity, topic, fix, format string, args ...any) {
	f.list = append(f.list, Finding{f.listener, severity, topic, fmt.Sprintf(format, args...), fix})
}

// explained adds a text that gives the cause, a semicolon and the fix, as mongocdc's errors do.
func (f *findings) explained(severity Severity, topic, text string) {
	cause, fix, _ := strings.Cut(text, "; ")
	f.add(severity, topic, fix, "%s", cause)
}

// failed adds an error, if there is one.
func (f *findings) failed(topic string, err error) bool {
	if err != nil {
		f.explained(SeverityError, topic, err.Error())
	}
	return err != nil
}

// Check examines NATS, and a listener with its MongoDB. Without a name it examines every listener. What it finds
// wrong is a finding: the error is only for an unknown name, or for NATS not answering.
func (c *Control) Check(ctx context.Context, name string) ([]Finding, error) {
	listeners, err := c.chosen(ctx, name)
	if err != nil {
		return nil, err
	}
	statuses, err := c.statuses(ctx, listeners)
	if err != nil {
		return nil, err
	}
	c.AddSubscribers(ctx, statuses)

	var general findings
	c.checkNATS(ctx, &general)
	each := make([]findings, len(listeners))
	var group errgroup.Group
	group.SetLimit(16) // an unreachable MongoDB takes seconds to show
	for i, entry := range listeners {
		group.Go(func() error {
			each[i] = c.checkListener(ctx, entry.Value, statuses[i])
			return ctx.Err()
		})
	}
	err = group.Wait()
	for _, f := range each {
		general.list = append(general.list, f.list...)
	}
	return general.list, err
}

// chosen is one listener, or all for the empty name.
func (c *Control) chosen(ctx context.Context, name string) ([]store.Entry[store.Listener], error) {
	if name == "" {
		return c.Store.Listeners.List(ctx)
	}
	entry, err := c.find(ctx, name)
	return []store.Entry[store.Listener]{entry}, err
}

func (c *Control) checkListener(ctx context.Context, l store.Listener, status Status) findings {
	f := findings{listener: l.Spec.Name}
	checkState(&f, l.Spec, status)
	if l.Phase == store.Live {
		c.checkMongoDB(ctx, &f, l, status)
		c.checkPages(ctx, &f, l.Spec, status)
	}
	return f
}

func checkState(f *findings, spec listener.Listener, s Status) {
	switch {
	case s.State == Failed:
		f.explained(SeverityError, "state", "failed: "+s.Reason)
	case s.Reason != "":
		f.explained(SeverityWarning, "state", string(s.State)+": "+s.Reason)
	case s.State == Paused:
		f.add(SeverityNote, "state", fmt.Sprintf("go on with `mongocdc resume %s`", s.Name), "paused")
	default:
		f.add(SeverityOK, "state", "", "%s", s.State)
	}
	if s.Skipped > 0 {
		f.add(SeverityWarning, "state", "the notices in its pages name each one, and why",
			"%s announced instead of delivered", english.Plural(int(s.Skipped), "document was", "documents were"))
	}
	if s.OpenErrors > 0 {
		f.add(SeverityWarning, "errors", fmt.Sprintf("see them with `mongocdc errors list %s`", s.Name),
			"%s open %s", humanize.Comma(int64(s.OpenErrors)), english.PluralWord(int(s.OpenErrors), "error", ""))
	}
	unserved := slices.ContainsFunc(s.Stages, func(stage Stage) bool { return stage.Service == store.Courier && len(stage.Replicas) == 0 })
	if s.State == Streaming && unserved && len(spec.Subscribers) > 0 {
		f.add(SeverityWarning, "errors", "start `mongocdc courier`", "no courier is running, so a subscriber that reports an error waits")
	}
}
