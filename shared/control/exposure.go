package control

import (
	"context"
	"maps"
	"slices"

	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/secret"
)

// Exposure is the value of an environment variable going to an address.
type Exposure struct {
	// Reference is as written: ${MONGO_PASSWORD}.
	Reference string `json:"reference"`
	// To is a URI or URL, with its secrets masked.
	To string `json:"to"`
}

// Exposures are the variables that a file would send where nothing stored sends them. Whoever writes the file need not
// know their values, so a server asks for consent before it plans such a file. It connects to no MongoDB.
func (c *Control) Exposures(ctx context.Context, file *listener.File) ([]Exposure, error) {
	connections, err := c.Store.Connections.Map(ctx)
	if err != nil {
		return nil, err
	}
	listeners, err := c.Store.Listeners.List(ctx)
	if err != nil {
		return nil, err
	}
	stored := &listener.File{Connections: slices.Collect(maps.Values(connections))}
	for _, l := range listeners {
		stored.Listeners = append(stored.Listeners, l.Value.Spec)
	}
	return newExposures(stored, file), nil
}

func newExposures(stored, file *listener.File) (exposures []Exposure) {
	applied := &listener.File{Connections: slices.Concat(stored.Connections, file.Connections), Listeners: slices.Clone(file.Listeners)}
	for _, l := range stored.Listeners {
		if !slices.ContainsFunc(file.Listeners, func(other listener.Listener) bool { return other.Name == l.Name }) {
			applied.Listeners = append(applied.Listeners, l)
		}
	}
	// Masking can hide even the host, so addresses are compared as written. A masked one stands for the stored one.
	known := map[sending]bool{}
	for _, s := range sendings(stored) {
		known[s], known[sending(s.masked())] = true, true
	}
	for _, s := range sendings(applied) {
		if !known[s] && !slices.Contains(exposures, s.masked()) {
			exposures = append(exposures, s.masked())
		}
	}
	return exposures
}

// sending is an Exposure whose address is as written.
type sending Exposure

func (s sending) masked() Exposure { return Exposure{s.Reference, secret.RedactURI(s.To)} }

// sendings takes the last of several connections with one name.
func sendings(file *listener.File) (all []sending) {
	add := func(to string, texts ...string) {
		for _, text := range texts {
			for _, reference := range secret.References(text) {
				// An address that is one variable goes only where it says itself.
				if s := (sending{reference, to}); reference != to && !slices.Contains(all, s) {
					all = append(all, s)
				}
			}
		}
	}
	uris := map[string]string{}
	for _, connection := range file.Connections {
		uris[connection.Name] = connection.URI
		add(connection.URI, connection.URI)
	}
	for _, l := range file.Listeners {
		if uri, ok := uris[l.Connection]; ok {
			add(uri, l.Properties["mongodb.user"], l.Properties["mongodb.password"])
		}
		if w := l.Webhook; w != nil {
			add(w.URL, w.URL) // the signing secret is never sent
			add(w.URL, slices.Sorted(maps.Values(w.Headers))...)
		}
	}
	return all
}
