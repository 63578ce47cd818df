package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// product is a deployment of mongocdc, with default settings.
type product struct {
	*rig
	*testbed.Deployment
	js jetstream.JetStream
}

var withProfiles = testbed.Options{Args: []string{"--pprof"}}

// startServices runs each service in a process of its own.
func (r *rig) startServices(nats *testbed.NATS, services ...string) product {
	options := withProfiles
	options.NATS = nats
	return r.whenReady(testbed.RunServices(r, options, slices.Concat(testbed.Pipeline, services)...))
}

// startOneProcess is `mongocdc run`.
func (r *rig) startOneProcess() product { return r.whenReady(testbed.Run(r, withProfiles)) }

func (r *rig) whenReady(d *testbed.Deployment) product {
	p := product{r, d, d.NATS.Connect()}
	for _, service := range p.processes() {
		p.awaitReady(service)
	}
	return p
}

func (p product) processes() []*testbed.Service {
	if p.Main != nil {
		return []*testbed.Service{p.Main}
	}
	return p.Services
}

func (p product) startMeter() meter {
	roles := map[*testbed.Process]string{}
	for _, service := range p.processes() {
		roles[service.Process] = service.Kind
	}
	return p.rig.startMeter(p.NATS, roles)
}

func newListenerName() string { return "l" + strings.ToLower(rand.Text()[:8]) }

func pagesStream(listener string) string { return "MONGOCDC_PAGES_" + listener }

// listenerFile reads the backlog from its start.
func (b *backlog) listenerFile(name string) string {
	lines := slices.Clone(b.listener)
	if !slices.Contains(lines, promptly) {
		lines = append(lines, "maxWaitTime: 300")
	}
	if b.collections == 0 {
		lines = append(lines, "collections: "+collectionName(0))
	}
	switch {
	case b.snapshot:
		lines = append(lines, "properties: {snapshot.mode: initial}")
	case b.preImages:
		lines = append(lines, "properties: {capture.mode: change_streams_update_full_with_pre_image}")
	case b.messages:
		lines = append(lines, "output: events", "properties: {topic.prefix: "+name+"}")
	}
	if !b.snapshot {
		lines = append(lines, fmt.Sprintf("startAt: {_data: %q}", b.token))
	}
	return b.db.ListenerFile(name, lines...)
}

// read has a new listener deliver the whole backlog.
func (p product) read(b *backlog) sample {
	name, meter := newListenerName(), p.startMeter()
	stopProfiles := p.startProfiles(b.name)
	p.Apply(b.listenerFile(name))
	p.awaitSeq(name, b.events)
	used := meter.read()
	stopProfiles()
	s := p.verify(p.js, pagesStream(name), b, true)
	s.used = used
	p.MustCLI("delete", name, "--yes")
	return s
}

// awaitSeq waits until a listener has published an event. It looks at a page only once no more are coming.
func (p product) awaitSeq(listener string, seq int) {
	stream, err := p.js.Stream(p.Context(), pagesStream(listener))
	p.check(err)
	var seen, read uint64
	testbed.Eventually(p, fmt.Sprint("event ", seq), func() bool {
		time.Sleep(20 * time.Millisecond)
		info, err := stream.Info(p.Context())
		p.check(err)
		if last := info.State.LastSeq; last != seen || last == read || info.State.Msgs == 0 {
			seen = last
			return false
		}
		// A snapshot ends with a page that may have only its notice.
		for read = seen; seen >= max(read-1, info.State.FirstSeq); seen-- {
			message, err := stream.GetMsg(p.Context(), seen)
			p.check(err)
			seqs := gjson.GetBytes(message.Data, "events.#.seq").Array()
			if message.Header.Get("Mongocdc-Seq") == strconv.Itoa(seq) || len(seqs) > 0 && int(seqs[len(seqs)-1].Int()) >= seq {
				return true
			}
		}
		seen = read
		return false
	})
}
