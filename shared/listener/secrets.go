package listener

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/secret"
)

// Redacted returns a copy in which every password and secret is masked.
func (f *File) Redacted() *File {
	redacted := &File{lines: f.lines}
	for _, c := range f.Connections {
		redacted.Connections = append(redacted.Connections, c.Redacted())
	}
	for _, l := range f.Listeners {
		redacted.Listeners = append(redacted.Listeners, l.Redacted())
	}
	return redacted
}

// Redacted returns a copy in which the URI's secrets are masked.
func (c Connection) Redacted() Connection {
	c.URI = secret.RedactURI(c.URI)
	return c
}

// Redacted returns a copy in which every password and secret is masked.
func (l Listener) Redacted() Listener {
	l = l.withOwnSecrets()
	for name, value := range l.Properties {
		if isSecretProperty(name) {
			l.Properties[name] = secret.Redact(value)
		}
	}
	if w := l.Webhook; w != nil {
		w.URL, w.Secret = secret.RedactURI(w.URL), secret.Redact(w.Secret)
		for name, value := range w.Headers {
			w.Headers[name] = secret.Redact(value)
		}
	}
	return l
}

// secretProperty also covers the settings of Debezium's offset stores, which are kept though they have no effect.
var secretProperty = regexp.MustCompile(`^mongodb\.(.*password|connection\.string)|^offset\.storage\.`)

func isSecretProperty(name string) bool {
	name, _ = findProperty(name)
	return secretProperty.MatchString(name)
}

// withOwnSecrets returns a copy whose secrets can be changed without touching the original's.
func (l Listener) withOwnSecrets() Listener {
	l.Properties = maps.Clone(l.Properties)
	if l.Webhook != nil {
		l.Webhook = &Webhook{URL: l.Webhook.URL, Secret: l.Webhook.Secret, Headers: maps.Clone(l.Webhook.Headers)}
	}
	return l
}

// RestoreSecrets gives a masked URI the stored one's secrets, so that what `get` prints can be applied again.
// Only the database may differ: any other edit could send the password elsewhere. Pass the zero Connection when
// none is stored. The error is Problems, without lines.
func (c Connection) RestoreSecrets(stored Connection) (Connection, error) {
	if !strings.Contains(c.URI, secret.Mask) || c.URI == stored.URI {
		return c, nil
	}
	for _, uri := range []string{stored.URI, withPathOf(stored.URI, c.URI)} {
		if secret.RedactURI(uri) == c.URI {
			c.URI = uri
			return c, nil
		}
	}
	return Connection{}, Problems{stillMasked("", "connections."+c.Name+".uri", "the URI is new, or more than its database has changed")}
}

// withPathOf returns a MongoDB URI with another's database.
func withPathOf(uri, other string) string {
	at, parts := mongoURI.FindStringSubmatchIndex(uri), mongoURI.FindStringSubmatch(other)
	if at == nil || parts == nil {
		return uri
	}
	return uri[:at[6]] + parts[3] + uri[at[7]:]
}

// RestoreSecrets gives each masked value the stored one, as long as it still goes to the same place. Pass the zero
// Listener when none is stored. The error is Problems, without lines.
func (l Listener) RestoreSecrets(stored Listener) (Listener, error) {
	l = l.withOwnSecrets()
	var problems Problems
	restore := func(key, value, old string, samePlace bool, moved string) string {
		switch {
		case value != secret.Mask:
			return value
		case old == "":
			problems.add(stillMasked(l.Name, key, "none is stored"))
		case !samePlace:
			problems.add(stillMasked(l.Name, key, moved))
		}
		return old
	}

	sameLogin := l.Connection == stored.Connection && !slices.ContainsFunc(loginProperties, func(name string) bool {
		return l.Properties[name] != stored.Properties[name]
	})
	for _, name := range slices.Sorted(maps.Keys(l.Properties)) {
		if isSecretProperty(name) {
			l.Properties[name] = restore(propertyKey(name), l.Properties[name], stored.Properties[name], sameLogin, "the connection, the user or TLS has changed")
		}
	}

	if w := l.Webhook; w != nil {
		const moved = "the webhook's URL has changed"
		var old Webhook
		if stored.Webhook != nil {
			old = *stored.Webhook
		}
		if w.URL == secret.RedactURI(old.URL) {
			w.URL = old.URL
		} else if w.URL != old.URL && strings.Contains(w.URL, secret.Mask) {
			problems.add(stillMasked(l.Name, "webhook.url", "the URL is new or has changed"))
		}
		w.Secret = restore("webhook.secret", w.Secret, old.Secret, w.URL == old.URL, moved)
		for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
			w.Headers[name] = restore("webhook.headers."+name, w.Headers[name], old.Headers[name], w.URL == old.URL, moved)
		}
	}
	if err := problems.report(); err != nil {
		return Listener{}, err
	}
	return l, nil
}

// loginProperties decide, with the connection, who is given the password.
var loginProperties = []string{"mongodb.user", "mongodb.authsource", "mongodb.ssl.enabled", "mongodb.ssl.invalid.hostname.allowed"}

func stillMasked(listener, key, why string) Problem {
	return Problem{
		Listener: listener, Key: key,
		Message: secret.Mask + " cannot stand for the stored secret, as " + why,
		Fix:     "type the secret again, or use a ${MONGO…} reference",
	}
}
